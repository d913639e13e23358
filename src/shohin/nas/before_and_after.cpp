#include "shohin/nas/before_and_after.h"

#include <fmt/format.h>

#include <cmath>

#include "shohin/report/numbers.h"
#include "shohin/train/latency/board.h"

namespace shohin {
namespace {

ModelCosts costs_of(const ModelSource& source, ImageSize size) {
  return measure_costs(source, {.size = size}, Board().device(), true);
}

}  // namespace

BeforeAndAfter::BeforeAndAfter(const ModelSource& before, std::filesystem::path after, ImageSize size,
                               std::array<Evaluation, 2> evaluations)
    : file(std::move(after)),
      scores(std::move(evaluations)),
      costs{costs_of(before, size), costs_of(ModelSource(file), size)} {}

std::vector<std::vector<std::string>> BeforeAndAfter::rows() const {
  std::vector<std::vector<std::string>> rows{{"", "before", "after", "times less"}};
  for (std::size_t t = 0; const TaskScore& before : scores[0].scores.tasks) {
    const TaskScore& after = scores[1].scores.tasks[t++];
    if (!before.verdicts().empty())
      rows.push_back({fmt::format("{} {}", before.task().name, before.main().name), before.main().to_string(),
                      after.main().to_string(), ""});
  }
  const auto add = [&](const char* name, std::optional<double> before, std::optional<double> after, double unit) {
    const auto shown = [](double value) {
      return value < 100 ? fmt::format("{:.3g}", value) : grouped(std::lround(value));
    };
    if (before && after)
      rows.push_back({name, shown(*before / unit), shown(*after / unit), fmt::format("{:.2f}", *before / *after)});
  };
  const auto& [old, now] = costs;
  add("non-zero parameters", old.counts.nonzero_params, now.counts.nonzero_params, 1);
  add("non-zero MACs", old.counts.nonzero_macs, now.counts.nonzero_macs, 1);
  add("file, KB", old.file_bytes, now.file_bytes, 1024);
  add("memory, KB", old.memory_bytes, now.memory_bytes, 1024);
  add("ms on one thread", old.seconds, now.seconds, 1e-3);
  add("mJ per image", old.joules, now.joules, 1e-3);
  return rows;
}

}  // namespace shohin
