#include <fmt/format.h>

#include "shohin/cli/config_file.h"
#include "shohin/cli/interrupts.h"
#include "shohin/cli/output.h"
#include "shohin/cli/run_place.h"
#include "shohin/model/merge_branches.h"
#include "shohin/nas/prune/gradual_pruning.h"
#include "shohin/nas/prune/report.h"
#include "shohin/train/benchmark.h"
#include "shohin/train/model_source.h"

namespace shohin::cli {
namespace {

/// All measured from its file, on one thread of this machine.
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

void print_comparison(const std::array<Evaluation, 2>& scores, const std::array<Json, 2>& costs) {
  std::vector<std::vector<std::string>> rows{{"", "before", "after", "times less"}};
  for (std::size_t t = 0; const TaskScore& before : scores[0].scores.tasks) {
    const TaskScore& after = scores[1].scores.tasks[t++];
    if (!before.verdicts().empty())
      rows.push_back({fmt::format("{} {}", before.task().name, before.main().name), before.main().to_string(),
                      after.main().to_string(), ""});
  }
  const auto add = [&](const char* name, const char* key, double unit) {
    if (costs[0][key].is_null() || costs[1][key].is_null()) return;
    const auto shown = [&](int i) {
      const double value = costs.at(i)[key].get<double>() / unit;
      return value < 100 ? fmt::format("{:.3g}", value) : grouped(std::lround(value));
    };
    rows.push_back(
        {name, shown(0), shown(1), fmt::format("{:.2f}", costs[0][key].get<double>() / costs[1][key].get<double>())});
  };
  add("non-zero parameters", "nonzero_params", 1);
  add("non-zero MACs", "nonzero_macs", 1);
  add("file, KB", "file_bytes", 1024);
  add("memory, KB", "memory_bytes", 1024);
  add("ms on one thread", "median_ms", 1);
  add("mJ per image", "joules_per_image", 1e-3);
  print_table(rows, 1);
}

}  // namespace

void prune_command(Arguments arguments) {
  Parser parser("prune",
                "Takes weights out of a trained model, and fine-tunes the rest. The result is smaller and faster.",
                "  shohin prune runs/1 photos/ --params 8 --macs 6\n"
                "  shohin prune net.safetensors photos/ --macs 4 --method erk --epochs 10\n"
                "  shohin prune --resume runs/2");
  std::string name;
  PruneOptions options;
  parser.positional("model", name, "A model file, a run folder or an .onnx file. It is left as it is");
  TrainOptions train_options(parser, TrainOptions::Network::pruned);
  parser.option("--params", options.params, real(1, 1e6), "Times fewer non-zero parameters");
  parser.option("--macs", options.macs, real(1, 1e6), "Times fewer multiply-adds with non-zero weights");
  parser.option("--method", options.method,
                choice({PruneOptions::kMethodNames.begin(), PruneOptions::kMethodNames.end()}),
                "A search for each layer's share, or one of the last four, which are rules. Default: rsa-ffo");
  parser.option("--candidates", options.evaluations, whole(4, 100'000),
                "That a search scores. Default: three epochs' worth, from 40 to 600");
  RunPlace place(parser);
  parser.parse(arguments);
  if (options.params == 1 && options.macs == 1)
    throw InputError("give --params or --macs, or both; see `shohin prune --help`");
  if (options.evaluations && options.method >= PruneOptions::kFirstRule)
    throw InputError("--candidates has no effect with --method {}", PruneOptions::kMethodNames.at(options.method));
  const ModelSource source(name);
  if (source.zoo)
    throw InputError("a zoo name is an untrained network; give a model file or a run folder from `shohin train`");
  TrainRequest request = train_options.request();
  request.wishes.model = name;
  request.wishes.trainings = 2;  // Half of what a new network gets.
  place.check(request);

  Session session(request, parser.open_device());
  if (!session.model_knows_tasks())
    throw InputError(
        "{} does not know the data's tasks and classes; train it on them first, or name its classes with `shohin "
        "export --labels`",
        name);
  const Cost whole = summarise(session.model().on_one_image().outputs).total;
  session.use_network(with_branches_merged(session.model().on_one_image()), {});
  const Graph network = session.model().network;
  const std::vector<PrunableLayer> layers = prunable_layers(network);
  const Allowance allowance = allowance_for(network, layers, whole, options);
  const RunFolder& folder = place.begin(session, fmt::format("model = {}\n", toml_string(source.absolute_name())) +
                                                     train_options.settings_of(session) +
                                                     parser.settings_of({"params", "macs", "method", "candidates"}));
  const Split split = most_independent(session.dataset());
  const Evaluation before{kSplitNames.at(split), score(session.model(), session.images(split), session.device())};

  const std::optional<PruningPlan> plan = folder.has(RunFolder::kPruningFile)
                                              ? load_plan(folder / RunFolder::kPruningFile)
                                              : plan_pruning(session, layers, allowance, options, was_interrupted);
  if (!plan) place.stop();
  GradualPruning pruning(session, layers, plan->keep);
  if (!plan->progress.empty())
    fmt::print(stderr, "search   a loss of {:.4g} after {} candidates, from the best rule's {:.4g}\n",
               plan->progress.back(), plan->progress.size(), plan->progress.at(plan->seeds - 1));
  session.use_network(network, pruning_sections(layers, *plan));
  session.change_while_training([&](double share) { pruning.advance_to(share); }, GradualPruning::kSettled);
  save_plan(*plan, folder / RunFolder::kPruningFile);
  const Evaluation after = place.train(session);

  const ImageSize size = session.model().preprocessing.size;
  const std::string file = folder / RunFolder::kModelFile;
  const std::array costs{costs_of(source, size), costs_of(ModelSource(file), size)};
  if (!parser.json()) {
    print_comparison({before, after}, costs);
    return fmt::print("\nsplit   {}\nmodel   {}\nreport  {}\n", after.split, printable(file),
                      printable((folder / RunFolder::kReportFile).string()));
  }
  Json json{{"model", file},
            {"split", after.split},
            {"before", Json::parse(to_json(before))["metrics"]},
            {"after", Json::parse(to_json(after))["metrics"]},
            {"params_ratio", static_cast<double>(whole.params) / costs[1]["nonzero_params"].get<double>()},
            {"macs_ratio", static_cast<double>(whole.macs) / costs[1]["nonzero_macs"].get<double>()},
            {"costs", {{"before", costs[0]}, {"after", costs[1]}}}};
  if (!plan->progress.empty())
    json["search"] = {{"candidates", plan->progress.size()},
                      {"best_rule_loss", plan->progress.at(plan->seeds - 1)},
                      {"loss", plan->progress.back()}};
  print_json(json);
}

}  // namespace shohin::cli
