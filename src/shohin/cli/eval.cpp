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
  std::string coco_file;
  parser.option("--coco-json", coco_file, text("FILE"),
                "Also write a detector's boxes there, as COCO's tools read them");
  declare_cache_options(parser, cache);
  parser.parse(arguments);
  cache = checked_cache_options(parser, cache, data);

  const ModelSource source(options.name());
  const Model model = source.load_trained(options.settings());
  model.require_answers();
  if (!coco_file.empty()) {
    if (std::ranges::none_of(model.tasks, &Task::has_boxes)) throw InputError("--coco-json needs a detector");
    require_new_file(coco_file, "--coco-json");
    require_outside(coco_file, data, "--coco-json");
  }
  Dataset dataset = open_for_scoring(model, data, split, parser.threads());
  print_notes(dataset);
  print_evaluation(source.file, evaluate(model, std::move(dataset), split, parser.open_device(), cache, coco_file),
                   parser.json());
}

}  // namespace shohin::cli
