// A scratch folder in which a test lays out a dataset, and ways to say briefly what was read from it.
#pragma once

#include <fmt/format.h>

#include "shohin/datasets/dataset.h"
#include "shohin/datasets/depiction.h"
#include "support/images.h"

namespace shohin::test {

using Names = std::vector<std::string>;

class DataFolder : public ScratchFolder {
 public:
  /// Each is different, and 20x10.
  void write_images(const Names& names) const {
    for (const std::string& name : names) write(name, png_of(tinted_noise({20, 10}, 0, digest(name))));
  }

  /// With no `val` cut. Errors are among its problems.
  Dataset read(const std::string& name = "", const std::string& tasks = "") const {
    return read_dataset(*this / name, {{.val_fraction = 0}, tasks, 1});
  }
};

inline Shape counts(const Dataset& d) {
  return {std::ssize(d.splits[kTrain]), std::ssize(d.splits[kVal]), std::ssize(d.splits[kTest])};
}

/// "age:regression gender:male|female".
inline std::string tasks_of(const Dataset& data) {
  Names parts;
  for (const Task& task : data.tasks) {
    parts.push_back(task.has_classes() ? fmt::format("{}:{}", task.name, fmt::join(task.classes, "|"))
                                       : task.name + ":" + task.kind_name());
  }
  return fmt::format("{}", fmt::join(parts, " "));
}

/// "a.png=31,male b.png=,female", by the files' names. A box is "cat(0 10 50 60)", in percent.
inline std::string labels_of(const Dataset& data) {
  Names rows;
  for (const Samples& samples : data.splits) {
    for (const Sample& sample : samples) {
      Names labels;
      for (std::size_t t = 0; t < data.tasks.size(); ++t) {
        if (data.tasks[t].kind != Task::Kind::detection) labels.push_back(label_text(data.tasks[t], sample.labels[t]));
      }
      for (const Box& b : sample.boxes) {
        labels.push_back(fmt::format("{}({:.0f} {:.0f} {:.0f} {:.0f})", data.tasks[0].classes[b.label], 100 * b.left,
                                     100 * b.top, 100 * b.right, 100 * b.bottom));
      }
      rows.push_back(
          fmt::format("{}={}", std::filesystem::path(sample.file).filename().string(), fmt::join(labels, ",")));
    }
  }
  std::ranges::sort(rows);
  return fmt::format("{}", fmt::join(rows, " "));
}

/// Checks that some "error" or "note" has these words.
inline void check_problem(const Dataset& data, const std::string& severity, const std::string& words) {
  std::string listed;
  for (const Problem& problem : data.problems.all()) {
    if (problem.severity() == severity) listed += problem.to_string() + "\n";
  }
  CHECK_MESSAGE(listed.find(words) != std::string::npos, words, " is not in\n", listed);
}

}  // namespace shohin::test
