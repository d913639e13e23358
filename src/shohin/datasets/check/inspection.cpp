#include "shohin/datasets/check/inspection.h"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <set>

#include "shohin/datasets/check/leaks.h"
#include "shohin/datasets/for_each_sample.h"
#include "shohin/datasets/label_map.h"
#include "shohin/report/numbers.h"

namespace shohin {
namespace {

/// Labels are stretched to the image, so only their proportions matter. Those differ if one of the two was turned.
void compare_shapes(ImageSize image, ImageSize labels, const std::string& file, Problems& problems) {
  const Index difference = std::abs(image.width * labels.height - image.height * labels.width);
  const Index rounding = std::max(image.width + image.height, labels.width + labels.height);
  if (difference <= rounding) return;
  problems.note({file}, "the upright image is {}x{}, but its labels are for {}x{}, and are stretched to it",
                image.width, image.height, labels.width, labels.height);
}

LabelTally tally_map(const DenseLabel& file, const Task& task, ImageSize image, Problems& problems) {
  LabelTally tally{std::vector<Index>(task.classes.size())};
  const LabelMap map = read_label_map(file);
  compare_shapes(image, map.size, file.path, problems);
  for (const float label : map.values) tally.add(label);
  if (tally.known == 0) problems.note({file.path}, "all its pixels are void");
  return tally;
}

void note_missing_classes(const Task& task, const Balance& balance, Problems& problems) {
  constexpr std::size_t kMostNamed = 10;
  for (const Split split : {kTrain, kVal, kTest}) {
    std::vector<std::string_view> missing;
    for (std::size_t c = 0; c < task.classes.size() && balance[split].known > 0; ++c) {
      if (balance[split].classes[c] == 0) missing.push_back(task.classes[c]);
    }
    if (missing.empty()) continue;
    problems.note({}, "{} lacks {} class(es) of '{}': {}{}", kSplitNames.at(split), missing.size(), task.name,
                  fmt::join(std::span(missing).first(std::min(missing.size(), kMostNamed)), ", "),
                  missing.size() > kMostNamed ? ", ..." : "");
  }
}

/// Reading has named some bad files already.
void add_new(const Problems& found, Problems& problems) {
  std::set<std::string> named;
  for (const Problem& problem : problems.all()) {
    if (problem.is_error) named.insert(problem.place.file);
  }
  for (const Problem& problem : found.all()) {
    if (!named.contains(problem.place.file)) problems.add(problem);
  }
}

}  // namespace

void LabelTally::add(float label) {
  ++(is_known(label) ? known : unknown);
  if (!is_known(label)) return;
  if (!classes.empty()) {
    ++classes[static_cast<Index>(label)];
  } else {
    sum += label, least = std::fmin(least, label), most = std::fmax(most, label);
  }
}

void LabelTally::add(const LabelTally& other) {
  for (std::size_t c = 0; c < classes.size(); ++c) classes[c] += other.classes[c];
  known += other.known, unknown += other.unknown;
  sum += other.sum, least = std::fmin(least, other.least), most = std::fmax(most, other.most);
}

std::vector<Balance> inspect(Dataset& dataset, int threads) {
  std::vector<Balance> balances(dataset.tasks.size());
  std::vector<Sighting> sightings;
  sightings.reserve(dataset.splits[kTrain].size() + dataset.splits[kVal].size() + dataset.splits[kTest].size());
  for (const Split split : {kTrain, kVal, kTest}) {
    for (const Sample& sample : dataset.splits[split]) sightings.push_back({&sample, split});
    for (std::size_t t = 0; t < balances.size(); ++t) {
      const Task& task = dataset.tasks[t];
      LabelTally& tally = balances[t][split];
      tally.classes.resize(task.classes.size());
      for (const Sample& sample : dataset.splits[split]) {
        for (const Box& box : sample.boxes) tally.add(static_cast<float>(box.label));
        if (!task.is_dense() && task.kind != Task::Kind::detection) tally.add(sample.labels[t]);
      }
    }
  }

  std::mutex mutex;
  const auto look_at = [&](Index i, Problems& problems) {
    const Sample& sample = *sightings[i].sample;
    const Image image = image_of(sample);
    sightings[i].look_at(image);
    if (sample.stated_size.width > 0) compare_shapes(image.size, sample.stated_size, sample.file, problems);
    for (std::size_t t = 0; t < sample.maps.size(); ++t) {
      if (!dataset.tasks[t].is_dense()) continue;
      if (sample.maps[t].is_missing()) {
        problems.note({sample.file}, "it has no '{}'", dataset.tasks[t].name);
        continue;
      }
      const LabelTally tally = tally_map(sample.maps[t], dataset.tasks[t], image.size, problems);
      const std::scoped_lock lock(mutex);
      balances[t][sightings[i].split].add(tally);
    }
  };
  add_new(problems_of_each(std::ssize(sightings), threads, look_at), dataset.problems);
  note_twins_and_leaks(sightings, dataset.problems);
  for (std::size_t t = 0; t < balances.size(); ++t)
    note_missing_classes(dataset.tasks[t], balances[t], dataset.problems);
  return balances;
}

std::vector<std::vector<std::string>> balance_rows(const Task& task, const Balance& balance) {
  const char* unit = task.is_dense() ? "pixels" : task.kind == Task::Kind::detection ? "boxes" : "images";
  std::vector<std::vector<std::string>> rows{{fmt::format("{} ({}, in {})", task.name, task.kind_name(), unit)}};
  rows[0].insert(rows[0].end(), kSplitNames.begin(), kSplitNames.end());
  const auto add_row = [&](const std::string& name, auto cell) {
    rows.push_back({name});
    for (const LabelTally& tally : balance) rows.back().push_back(tally.known > 0 ? cell(tally) : "-");
  };
  const auto real = [](double number) { return fmt::format("{:.5g}", number); };
  using Tally = const LabelTally&;
  for (std::size_t c = 0; c < task.classes.size(); ++c)
    add_row(task.classes[c], [&](Tally t) { return grouped(t.classes[c]); });
  add_row("(labelled)", [&](Tally t) { return grouped(t.known); });
  if (std::ranges::any_of(balance, [](Tally t) { return t.unknown > 0; }))
    add_row(task.is_dense() ? "(void)" : "(unknown)", [&](Tally t) { return grouped(t.unknown); });
  if (!task.classes.empty()) {
    add_row("(commonest class)", [](Tally t) {
      return fmt::format("{:.1f}%",
                         100 * static_cast<double>(std::ranges::max(t.classes)) / static_cast<double>(t.known));
    });
  } else if (!task.has_classes()) {
    add_row("(least)", [&](Tally t) { return real(t.least); });
    add_row("(mean)", [&](Tally t) { return real(t.sum / static_cast<double>(t.known)); });
    add_row("(most)", [&](Tally t) { return real(t.most); });
  }
  return rows;
}

}  // namespace shohin
