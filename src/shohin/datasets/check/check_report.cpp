#include "shohin/datasets/check/check_report.h"

#include <algorithm>
#include <filesystem>

#include "shohin/datasets/depiction.h"
#include "shohin/datasets/label_map.h"
#include "shohin/datasets/label_planes.h"
#include "shohin/datasets/splits.h"
#include "shohin/model/preprocessing.h"
#include "shohin/report/csv.h"
#include "shohin/report/drawing.h"
#include "shohin/report/page.h"

namespace shohin {
namespace {

/// In colour, with `side` pixels on its longer side.
Image fitted(const Image& image, Index side) {
  const Index longer = std::max(image.size.width, image.size.height);
  const auto scaled = [&](Index length) { return std::max<Index>(1, length * side / longer); };
  const Preprocessing to{{scaled(image.size.width), scaled(image.size.height)}, 3};
  Image result{to.size, to.channels, std::vector<std::uint8_t>(to.image_bytes())};
  to.fit(image, result.pixels);
  return result;
}

Image picture_of_map(const DenseLabel& file, const Task& task, const Image& image) {
  std::vector<std::uint8_t> planes(task.channels * code_bytes(task) * image.size.width * image.size.height);
  fit_labels(read_label_map(file), task, image.size, planes);
  const std::vector<float> labels = labels_in(planes, task);
  return depict(task, image, labels, labels);
}

Html labelled_figure(const Sample& sample, const std::vector<Task>& tasks) {
  constexpr std::size_t kMostLines = 6;
  const bool has_maps = std::ranges::any_of(tasks, &Task::is_dense);
  const Index side = tasks[0].kind == Task::Kind::detection ? 352 : has_maps ? 256 : 128;
  std::vector<Image> images{fitted(image_of(sample), side)};
  Html caption;
  for (std::size_t t = 0; t < tasks.size(); ++t) {
    const Task& task = tasks[t];
    if (task.kind == Task::Kind::detection) {
      draw_boxes(images[0], sample.boxes, task);
    } else if (task.is_dense() && is_known(sample.labels[t])) {
      images.push_back(picture_of_map(sample.maps[t], task, images[0]));
      caption += Html::format("<b>{}</b><br>", task.name);
    } else if (t < kMostLines) {
      const std::string label = is_known(sample.labels[t]) ? label_text(task, sample.labels[t]) : "unknown";
      caption += Html::format("{}: <b>{}</b><br>", task.name, label);
    }
  }
  caption += std::filesystem::path(sample.file).filename().string();
  return figure(images, caption);
}

Html contact_sheet(const Samples& samples, const std::vector<Task>& tasks, Index count) {
  Html figures;
  for (const Index i : spread_over_strata(samples, count)) {
    try {
      figures += labelled_figure(samples[i], tasks);
    } catch (const InputError& error) {
      figures += figure({}, error.what());
    }
  }
  return side_by_side(figures);
}

Html balance_table(const Task& task, const Balance& balance) {
  TableRows rows = cells_of(balance_rows(task, balance));
  for (Index c = 0; task.kind != Task::Kind::classification && c < std::ssize(task.classes); ++c) {
    const auto [red, green, blue] = class_colour(c);
    rows[c + 1][0] =
        Html::format(R"~(<span style="color: rgb({} {} {})">&#9632;</span> {})~", red, green, blue, task.classes[c]);
  }
  return table(rows);
}

}  // namespace

std::string check_page(const std::string& location, const Dataset& dataset, const std::vector<Balance>& balances) {
  constexpr Index kMostOfAKind = 20;
  std::vector<std::pair<std::string, std::string>> summary{{"data", location}, {"format", dataset.format}};
  for (const Split split : {kTrain, kVal, kTest})
    summary.emplace_back(kSplitNames.at(split), fmt::format("{} images", dataset.splits[split].size()));
  Html body = facts(summary);

  std::vector<std::pair<std::string, std::string>> problems;
  for (const Problem& problem : dataset.problems.abridged(kMostOfAKind))
    problems.emplace_back(problem.severity(), problem.to_string());
  body += section("Problems",
                  problems.empty() ? "None was found."
                                   : "An error stops training, and a note does not. problems.csv has the full list.",
                  facts(problems));

  Html tables;
  for (std::size_t t = 0; t < balances.size(); ++t) tables += balance_table(dataset.tasks[t], balances[t]);
  body += section("Labels", "", side_by_side(tables));

  const bool is_large =
      std::ranges::any_of(dataset.tasks, &Task::is_dense) || dataset.tasks[0].kind == Task::Kind::detection;
  for (const Split split : {kTrain, kVal, kTest}) {
    if (dataset.splits[split].empty()) continue;
    const Index count = (is_large ? 6 : 14) * Index{split == kTrain ? 2 : 1};
    body += section(fmt::format("From {}", kSplitNames.at(split)), "",
                    contact_sheet(dataset.splits[split], dataset.tasks, count));
  }
  return page("Dataset check", body);
}

std::string problems_csv(const Problems& problems) {
  std::string text = "severity,file,line,message\n";
  for (const Problem& problem : problems.all()) {
    const std::string line = problem.place.line > 0 ? std::to_string(problem.place.line) : "";
    text += csv_row(std::array<std::string, 4>{problem.severity(), problem.place.file, line, problem.message});
  }
  return text;
}

}  // namespace shohin
