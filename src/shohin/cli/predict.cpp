#include "shohin/cli/network_options.h"
#include "shohin/cli/output.h"
#include "shohin/datasets/folder.h"
#include "shohin/datasets/image_file.h"

namespace shohin::cli {
namespace {

Samples find_images(const std::vector<std::string>& places) {
  Samples samples;
  for (const std::string& place : places) {
    if (std::error_code error; !std::filesystem::is_directory(place, error)) {
      samples.push_back({place});
      continue;
    }
    const std::size_t before = samples.size();
    for (const auto& file : files_below(place)) {
      if (looks_like_image(file)) samples.push_back({file.string()});
    }
    if (samples.size() == before) throw InputError("{}: it holds no images", place);
  }
  return samples;
}

}  // namespace

void predict_command(Arguments arguments) {
  Parser parser("predict", "Classifies images with a trained model.",
                "  shohin predict runs/1 photo.jpg\n"
                "  shohin predict model.safetensors new-photos/ --json\n"
                "  shohin predict net.onnx photo.jpg --mean 0.5 --std 0.5 --labels classes.txt");
  NetworkOptions options(parser, NetworkOptions::Use::trained_model);
  std::vector<std::string> places;
  parser.positional("images", places, "Image files, or folders to search");
  parser.parse(arguments);

  const Model model = ModelSource(options.name()).load_trained(options.settings());
  const Samples samples = find_images(places);
  Predictor predictor(model, parser.open_device(), std::ssize(samples));
  Json results = Json::array();
  std::vector<std::vector<std::string>> rows{{"image", "task", "label", "score"}};
  constexpr std::size_t kImagesAtOnce = 1024;  // Bounds the memory.
  for (std::size_t first = 0; first < samples.size(); first += kImagesAtOnce) {
    const auto some = std::span(samples).subspan(first, std::min(kImagesAtOnce, samples.size() - first));
    const auto answers = predictor.predict(ImageCache(some, model.preprocessing, parser.threads()).pixels());
    for (std::size_t i = 0; i < some.size(); ++i) {
      Json outputs;
      for (std::size_t t = 0; const Task& task : model.tasks) {
        const auto [label, score] = answers[t++][i];
        outputs[task.name] = {{"label", task.classes[label]}, {"score", score}};
        rows.push_back({some[i].file, task.name, task.classes[label], fmt::format("{:.3f}", score)});
      }
      results.push_back({{"image", some[i].file}, {"outputs", outputs}});
    }
  }
  parser.json() ? print_json({{"results", results}}) : print_table(rows, 3);
}

}  // namespace shohin::cli
