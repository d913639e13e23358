#include "shohin/cli/network_options.h"
#include "shohin/cli/output.h"
#include "shohin/cli/train_options.h"

namespace shohin::cli {

void eval_command(Arguments arguments) {
  Parser parser("eval", "Scores a trained model on labelled images. Tasks and classes are matched by name.",
                "  shohin eval runs/1 builtin:digits\n"
                "  shohin eval model.safetensors photos/ --split val --json\n"
                "  shohin eval runs/1 new-photos/ --split all");
  NetworkOptions options(parser, NetworkOptions::Use::trained_model);
  std::string data;
  std::string split;
  CacheOptions cache;
  parser.positional("data", data, "As for train, and cut into the same splits");
  declare_split(parser, split);
  declare_cache_options(parser, cache);
  parser.parse(arguments);
  cache = checked_cache_options(parser, cache, data);

  const ModelSource source(options.name());
  const Model model = source.load_trained(options.settings());
  model.require_answers();
  Dataset dataset = open_for_scoring(model, data, split, parser.threads());
  print_notes(dataset);
  print_evaluation(source.file, evaluate(model, std::move(dataset), split, parser.open_device(), cache), parser.json());
}

}  // namespace shohin::cli
