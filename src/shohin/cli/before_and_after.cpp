#include "shohin/cli/before_and_after.h"

#include <fmt/format.h>

#include "shohin/train/benchmark.h"
#include "shohin/train/budget.h"
#include "shohin/train/run_folder.h"

namespace shohin::cli {
namespace {

Json costs_of(const ModelSource& source, ImageSize size) {
  const Graph network = source.open({.size = size}).on_one_image();
  const Cost cost = summarise(network.outputs).total;
  const Board board;
  BenchmarkOptions timing{.input = network.inputs[0].shape(), .seconds = 0.3};
  if (EnergyMeter({.gpus = false}).has_sensors()) timing.energy = {{.gpus = false}, 0.5};
  const BenchmarkResult run = benchmark(network, board.device(), timing);
  Json joules;
  if (run.energy && run.energy->joules_per_image) joules = run.energy->joules_per_image->mean;
  return {{"nonzero_params", cost.nonzero_params},
          {"nonzero_macs", cost.nonzero_macs},
          {"file_bytes", std::filesystem::file_size(source.file)},
          {"memory_bytes", Board::memory(network)},
          {"median_ms", 1e3 * run.median_seconds},
          {"joules_per_image", joules}};
}

}  // namespace

BeforeAndAfter::BeforeAndAfter(const ModelSource& before, const std::filesystem::path& after, ImageSize size,
                               std::array<Evaluation, 2> scores)
    : file_(after), scores_(std::move(scores)), costs_{costs_of(before, size), costs_of(ModelSource(after), size)} {}

std::vector<std::vector<std::string>> BeforeAndAfter::rows() const {
  std::vector<std::vector<std::string>> rows{{"", "before", "after", "times less"}};
  for (std::size_t t = 0; const TaskScore& before : scores_[0].scores.tasks) {
    const TaskScore& after = scores_[1].scores.tasks[t++];
    if (!before.verdicts().empty())
      rows.push_back({fmt::format("{} {}", before.task().name, before.main().name), before.main().to_string(),
                      after.main().to_string(), ""});
  }
  const auto add = [&](const char* name, const char* key, double unit) {
    if (costs_[0][key].is_null() || costs_[1][key].is_null()) return;
    const auto shown = [&](int i) {
      const double value = costs_.at(i)[key].get<double>() / unit;
      return value < 100 ? fmt::format("{:.3g}", value) : grouped(std::lround(value));
    };
    rows.push_back(
        {name, shown(0), shown(1), fmt::format("{:.2f}", costs_[0][key].get<double>() / costs_[1][key].get<double>())});
  };
  add("non-zero parameters", "nonzero_params", 1);
  add("non-zero MACs", "nonzero_macs", 1);
  add("file, KB", "file_bytes", 1024);
  add("memory, KB", "memory_bytes", 1024);
  add("ms on one thread", "median_ms", 1);
  add("mJ per image", "joules_per_image", 1e-3);
  return rows;
}

void BeforeAndAfter::print() const {
  print_table(rows(), 1);
  fmt::print("\nsplit   {}\nmodel   {}\nreport  {}\n", scores_[1].split, printable(file_.string()),
             printable((file_.parent_path() / RunFolder::kReportFile).string()));
}

Json BeforeAndAfter::json() const {
  return {{"model", file_},
          {"split", scores_[1].split},
          {"before", Json::parse(to_json(scores_[0]))["metrics"]},
          {"after", Json::parse(to_json(scores_[1]))["metrics"]},
          {"costs", {{"before", costs_[0]}, {"after", costs_[1]}}}};
}

}  // namespace shohin::cli
