#include "shohin/nas/quantize/quantize.h"

#include <fmt/format.h>

#include "shohin/cli/network_options.h"
#include "shohin/cli/output.h"
#include "shohin/cli/train_options.h"
#include "shohin/datasets/splits.h"
#include "shohin/model/model_file.h"
#include "shohin/nas/quantize/report.h"
#include "shohin/train/run_report.h"

namespace shohin::cli {
namespace {

constexpr Index kCalibrationImages = 256;

}  // namespace

void quantize_command(Arguments arguments) {
  Parser parser("quantize", "Makes a trained model int8: a quarter of the size, and faster. Prune first, if at all.",
                "  shohin quantize runs/1 photos/\n"
                "  shohin quantize runs/pruned photos/ --max-drop 0.2 --out runs/int8");
  NetworkOptions network(parser, NetworkOptions::Use::trained_model);
  std::string data;
  std::string out;
  Index limit = kCalibrationImages;
  QuantizeOptions options;
  CacheOptions cache;
  parser.positional("data", data, "As for train. Its train split calibrates, and its val split judges");
  parser.option("--max-drop", options.max_drop, real(0, 100),
                "The points of its main metric that a task may lose on val. Default: 0.5");
  parser.flag("--all-layers", options.all_layers,
              "Multiply in int8 even where this machine is quicker in floats, as for another board");
  parser.option("--limit", limit, whole(1), "The training images to calibrate on. Default: 256");
  parser.option("--out", out, text("DIR"), "The run folder. Default: the next of runs/1, runs/2, ...");
  declare_cache_options(parser, cache);
  parser.parse(arguments);
  cache = checked_cache_options(parser, cache, data);
  RunFolder::check_place(out, data);

  const ModelSource source(network.name());
  const Model model = source.load_trained(network.settings());
  model.require_answers();
  if (is_quantized(model.network)) throw InputError("{} is quantised already", source.name);
  Dataset dataset = open_dataset(data, model.tasks, model.cut, parser.threads());
  if (dataset.splits[kVal].empty()) dataset.problems.note({}, "there is no val, so --max-drop is judged on train");
  print_notes(dataset);
  Samples& train = dataset.splits[kTrain];
  if (train.empty()) throw InputError("{}: it has no training images to calibrate on", data);
  const Split split = most_independent(dataset);
  const auto images_of = [&](Split s) {
    return ImageCache(dataset.splits[s], model.preprocessing, model.tasks, cache);
  };
  const ImageCache scored = images_of(split);
  const ImageCache judging = split != kTest ? scored : images_of(dataset.splits[kVal].empty() ? kTrain : kVal);
  if (limit < std::ssize(train)) keep_only(train, limit);

  const DevicePtr device = parser.open_device();
  options.say = [](std::string_view stage, const std::string& what) { fmt::print(stderr, "{:9}{}\n", stage, what); };
  const Quantized result = quantize(model, images_of(kTrain), judging, device, options);
  const auto scores_of = [&](const Model& m) { return Evaluation{kSplitNames.at(split), score(m, scored, device)}; };
  const std::array scores{scores_of(model), scores_of(result.model)};

  const std::filesystem::path folder = create_folder(out, "runs");
  save_model(result.model, folder / RunFolder::kModelFile);
  const BeforeAndAfter comparison(source, folder / RunFolder::kModelFile, model.preprocessing.size, scores);
  write_report(folder, {{{"from", source.name}}, &scores[1], quantization_sections(comparison, result)});

  Json json = json_of(comparison);
  json["drop"] = result.drop;
  std::vector<std::string> counts;
  for (std::size_t p = 0; p < kPrecisionNames.size(); ++p) {
    const auto count = std::ranges::count(result.layers, static_cast<Precision>(p), [](auto& l) { return l.second; });
    if (count > 0) counts.push_back(fmt::format("{} {}", count, kPrecisionNames[p]));
  }
  for (const auto& [name, precision] : result.layers)
    json["layers"].push_back({{"name", name}, {"precision", kPrecisionNames.at(static_cast<std::size_t>(precision))}});
  if (parser.json()) return print_json(json);
  print_comparison(comparison);
  fmt::print("layers  {}\n", fmt::join(counts, ", "));
}

}  // namespace shohin::cli
