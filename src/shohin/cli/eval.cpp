#include "shohin/cli/network_options.h"
#include "shohin/cli/output.h"

namespace shohin::cli {

void eval_command(Arguments arguments) {
  Parser parser("eval", "Scores a trained model on labelled images. Classes are matched by name.",
                "  shohin eval runs/1 builtin:digits\n"
                "  shohin eval model.safetensors photos/ --split val --json\n"
                "  shohin eval runs/1 new-photos/ --split all");
  NetworkOptions options(parser, NetworkOptions::Use::trained_model);
  std::string data;
  std::optional<std::size_t> split;
  std::vector<std::string> splits(kSplitNames.begin(), kSplitNames.end());
  splits.emplace_back(kAllSplits);
  parser.positional("data", data, "As for train, and cut into the same splits");
  parser.option("--split", split, choice(splits), "Default: test, or val if there is none");
  parser.parse(arguments);

  const ModelSource source(options.name());
  const Model model = source.load_trained(options.settings());
  model.require_classes();
  Dataset dataset = open_dataset(data, model.tasks, model.cut, parser.threads());
  print_notes(dataset);
  const std::string wanted = split ? splits[*split] : "";
  print_evaluation(source.file, model,
                   evaluate(model, std::move(dataset), wanted, parser.open_device(), parser.threads()), parser.json());
}

}  // namespace shohin::cli
