#include <fmt/format.h>

#include "shohin/cli/budget_options.h"
#include "shohin/cli/config_file.h"
#include "shohin/cli/interrupts.h"
#include "shohin/cli/output.h"
#include "shohin/cli/run_place.h"
#include "shohin/nas/prune/pruning_run.h"

namespace shohin::cli {

void prune_command(Arguments arguments) {
  Parser parser("prune",
                "Takes weights out of a trained model, and fine-tunes the rest. The result is smaller and faster.",
                "  shohin prune runs/1 photos/ --params 8 --macs 6\n"
                "  shohin prune net.safetensors photos/ --max-latency 15ms --target board.json\n"
                "  shohin prune --resume runs/2");
  std::string name;
  PruneOptions options;
  parser.positional("model", name, "A model file, a run folder or an .onnx file. It is left as it is");
  TrainOptions train_options(parser, TrainOptions::Network::pruned);
  parser.option("--params", options.params, real(1, 1e6), "Times fewer non-zero parameters");
  parser.option("--macs", options.macs, real(1, 1e6), "Times fewer multiply-adds with non-zero weights");
  parser.option("--method", options.method, choice(PruneOptions::kMethodNames),
                "A search for each layer's share, or one of the last four, which are rules. Default: rsa-ffo");
  parser.option("--candidates", options.evaluations, whole(5, 100'000),
                "That a search scores. Default: three epochs' worth, from 40 to 600");
  Budget budget;
  declare_latency_limit(parser, budget);
  RunPlace place(parser);
  parser.parse(arguments);
  if (options.params == 1 && options.macs == 1 && !budget.seconds)
    throw InputError("give --params, --macs or --max-latency; see `shohin prune --help`");
  if (!budget.seconds && !budget.board.device()) throw InputError("--target has no effect without --max-latency");
  if (options.evaluations && options.method >= PruneOptions::kFirstRule)
    throw InputError("--candidates has no effect with --method {}", PruneOptions::kMethodNames.at(options.method));
  const ModelSource source(name);
  if (source.zoo)
    throw InputError("a zoo name is an untrained network; give a model file or a run folder from `shohin train`");
  TrainRequest request = train_options.request();
  request.wishes.model = name;
  request.wishes.trainings = 2;  // Half of what a new network gets.
  request.keeps_tasks = true;
  place.check(request);
  if (const auto size = request.wishes.size; size && !source.is_onnx() && size != source.open().preprocessing.size)
    throw InputError("pruning keeps the model's --size; for another, first give the model to `shohin train --model`");

  Session session(request, parser.open_device());
  if (!session.model_knows_tasks())
    throw InputError(
        "{} does not know the data's tasks and classes; train it on them first, or name its classes with `shohin "
        "export --labels`",
        name);
  PruningRun pruning(session, options, budget, place.resumes_with(RunFolder::kPruningFile));
  if (!request.resumes && pruning.has_nothing_to_do())
    throw InputError("{} meets these targets as it is. They count from all its weights, the zeros too", name);
  const RunFolder& folder = place.begin(session, fmt::format("model = {}\n", toml_string(source.absolute_name())) +
                                                     train_options.settings_of(session) +
                                                     parser.settings_of({"params", "macs", "method", "candidates"}));
  const Evaluation before = session.evaluate(session.model());
  const std::optional<PruningPlan> plan = pruning.prepare(folder, was_interrupted);
  if (!plan) place.stop();
  if (!plan->progress.empty())
    fmt::print(stderr, "search   a score of {:.4g} after {} candidates, from the best start's {:.4g}\n",
               plan->progress.back(), plan->progress.size(), plan->progress.at(plan->seeds - 1));
  const std::optional<Evaluation> after = place.train(session);
  if (!after) return;

  const BeforeAndAfter comparison(source, folder / RunFolder::kModelFile, session.model().preprocessing.size,
                                  {before, *after});
  if (!parser.json()) return print_comparison(comparison);
  Json json = json_of(comparison);
  const Cost& left = comparison.costs[1].counts;
  json["params_ratio"] = static_cast<double>(pruning.whole().params) / static_cast<double>(left.nonzero_params);
  json["macs_ratio"] = static_cast<double>(pruning.whole().macs) / static_cast<double>(left.nonzero_macs);
  if (!plan->progress.empty())
    json["search"] = {{"candidates", plan->progress.size()},
                      {"start_score", plan->progress.at(plan->seeds - 1)},
                      {"score", plan->progress.back()}};
  print_json(json);
}

}  // namespace shohin::cli
