#include <fmt/format.h>

#include "shohin/cli/output.h"
#include "shohin/cli/run_place.h"
#include "shohin/train/presets.h"

namespace shohin::cli {

void train_command(Arguments arguments) {
  Parser parser("train", "Trains a network. Whatever you leave out is chosen to suit the data, and printed.",
                "  shohin train builtin:digits\n"
                "  shohin train photos/ --time 10m --out runs/photos\n"
                "  shohin train --resume runs/photos\n"
                "  shohin train faces.csv --tasks age:regression,gender\n"
                "  shohin train cifar10/ --model snas:12@2-2-2 --epochs 20 --augment flip,shift:4,cutout:16\n"
                "  shohin train photos/ --weights resnet18/model.safetensors\n"
                "  shohin train photos/ --model backbone.onnx --mean 0.485,0.456,0.406 --std 0.229,0.224,0.225\n"
                "  shohin train --config runs/photos/settings.toml --seed 1");
  TrainOptions options(parser);
  std::optional<std::size_t> preset;
  parser.option("--preset", preset, choice({"paper"}),
                "The recipe of the paper that --model comes from, where you give no other");
  RunPlace place(parser);
  parser.parse(arguments);
  TrainRequest request = options.request();
  if (preset) wish_as_the_paper_of_model(request.wishes);
  place.check(request);

  Session session(request, parser.open_device());
  const RunFolder& folder = place.begin(session, options.settings_of(session));
  const std::optional<Evaluation> evaluation = place.train(session);
  if (!evaluation) return;
  print_evaluation(folder / RunFolder::kModelFile, *evaluation, parser.json());
  if (!parser.json()) fmt::print("report  {}\n", printable((folder / RunFolder::kReportFile).string()));
}

}  // namespace shohin::cli
