#include <numeric>
#include <set>

#include "shohin/cli/network_options.h"
#include "shohin/cli/output.h"
#include "shohin/datasets/depiction.h"
#include "shohin/datasets/folder.h"
#include "shohin/datasets/image_file.h"
#include "shohin/datasets/tables/text.h"
#include "shohin/report/drawing.h"
#include "shohin/report/image_encoding.h"
#include "shohin/train/box_sections.h"
#include "shohin/train/run_folder.h"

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

/// An answer as the command gives it. A map is too large for that, and is summed up.
struct Output {
  Json json;
  std::string text, score;
};

Output shares_of_classes(const Task& task, const std::vector<float>& map) {
  std::vector<double> shares(task.classes.size());
  for (const float label : map) ++shares[static_cast<Index>(label)];
  Json json;
  for (std::size_t i = 0; i < shares.size(); ++i) {
    shares[i] /= static_cast<double>(map.size());
    if (shares[i] > 0) json[task.classes[i]] = shares[i];
  }
  const auto largest = std::ranges::max_element(shares);
  return {{{"shares", json}}, fmt::format("{:.0f}% {}", 100 * *largest, task.classes[largest - shares.begin()])};
}

Output list_of_boxes(const Task& task, const std::vector<Detection>& boxes) {
  Json json = Json::array();
  for (const Detection& d : boxes)
    json.push_back({{"label", task.classes[d.label]},
                    {"score", d.score},
                    {"x1", d.left},
                    {"y1", d.top},
                    {"x2", d.right},
                    {"y2", d.bottom}});
  return {json, fmt::format("{} found", boxes.size())};
}

Output output_of(const Task& task, const Answer& answer) {
  if (task.has_boxes()) return list_of_boxes(task, answer.boxes);
  const std::vector<float>& values = answer.values;
  if (task.kind == Task::Kind::classification) {
    const std::string& label = task.classes[answer.label()];
    return {{{"label", label}, {"score", answer.score}}, label, fmt::format("{:.3f}", answer.score)};
  }
  if (task.kind == Task::Kind::regression) return {{{"value", values[0]}}, fmt::format("{:.5g}", values[0])};
  if (task.kind == Task::Kind::segmentation) return shares_of_classes(task, values);
  const auto [low, high] = std::ranges::minmax(values);
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
  return {{{"min", low}, {"mean", mean}, {"max", high}}, fmt::format("{:.5g} to {:.5g}", low, high)};
}

/// Writes each image with its answers, and each dense answer in the image's own pixels.
class Drawings {
 public:
  Drawings(std::filesystem::path folder, const Model& model) : folder_(std::move(folder)), model_(model) {
    require_new_or_empty(folder_, "--draw");
    std::filesystem::create_directories(folder_);
  }

  /// Adds the files' names to `result`.
  void draw(const std::filesystem::path& file, const std::vector<Answer>& answers, Json& result) {
    const Image image = read_image(file);
    std::optional<Image> tinted;
    std::vector<std::string> lines;
    for (std::size_t t = 0; const Task& task : model_.tasks) {
      const Answer& answer = answers[t++];
      const Output output = output_of(task, answer);
      lines.push_back(fmt::format("{}: {} {}", task.name, output.text, output.score));
      if (task.has_boxes()) tinted = with_boxes(image, answer.boxes, task);
      if (!task.is_dense()) continue;
      std::vector<float> maps(task.channels * image.size.width * image.size.height);
      stretch_map(answer.values, model_.preprocessing.size, image.size, maps.data());
      if (task.has_classes() && !tinted) tinted = depict(task, image, maps, maps);
      const Image map = task.has_classes() ? picture_of(maps, image.size, 0, 255) : depict(task, image, maps, maps);
      result["outputs"][task.name]["file"] = write(file.stem().string() + '.' + task.name, ".png", encode_png(map));
    }
    result["drawing"] = write(file.stem(), ".jpg", encode_jpeg(captioned(tinted ? *tinted : image, lines)));
  }

 private:
  /// Images from several folders may share a name.
  std::string write(std::string stem, std::string_view extension, const Bytes& contents) {
    std::ranges::replace(stem, '/', '_');
    std::string name = stem + std::string(extension);
    for (int copy = 2; !names_.insert(lower_case(name)).second; ++copy)
      name = fmt::format("{}-{}{}", stem, copy, extension);
    write_file_atomically(folder_ / name, contents);
    return folder_ / name;
  }

  std::filesystem::path folder_;
  const Model& model_;
  std::set<std::string> names_;
};

}  // namespace

void predict_command(Arguments arguments) {
  Parser parser("predict", "Runs a trained model on images.",
                "  shohin predict runs/1 photo.jpg\n"
                "  shohin predict model.safetensors new-photos/ --json\n"
                "  shohin predict runs/roads street.jpg --draw drawn/\n"
                "  shohin predict net.onnx photo.jpg --mean 0.5 --std 0.5 --labels classes.txt");
  NetworkOptions options(parser, NetworkOptions::Use::trained_model);
  std::vector<std::string> places;
  std::string folder;
  parser.positional("images", places, "Image files, or folders to search");
  parser.option("--draw", folder, text("DIR"), "A new folder for each image with its answers, and for masks and maps");
  std::optional<float> threshold;
  parser.option("--threshold", threshold, real(kLowestScore, 1),
                "The least score of a box. Default: the best on val, which the model keeps");
  parser.parse(arguments);

  const Model model = ModelSource(options.name()).load_trained(options.settings());
  const Samples samples = find_images(places);
  const auto detection = std::ranges::find_if(model.tasks, &Task::has_boxes);
  if (threshold && detection == model.tasks.end()) throw InputError("--threshold needs a detector");
  if (!threshold && detection != model.tasks.end()) threshold = detection->suppression.threshold;
  Predictor predictor(model, parser.open_device(), std::ssize(samples), threshold.value_or(1));
  std::optional<Drawings> drawings;
  if (!folder.empty()) drawings.emplace(folder, model);
  Json results = Json::array();
  std::vector<std::vector<std::string>> rows{{"image", "task", "answer", "score"}};
  const auto take = [&](Index /*number*/, const std::vector<Answer>& answers) {
    const std::string& file = samples[results.size()].file;
    Json& result = results.emplace_back(Json{{"image", file}});
    for (std::size_t t = 0; const Task& task : model.tasks) {
      const auto [json, text, score] = output_of(task, answers[t]);
      result["outputs"][task.name] = json;
      if (answers[t].boxes.empty()) rows.push_back({file, task.name, text, score});
      for (const Detection& d : answers[t++].boxes) {
        rows.push_back({file, task.name,
                        fmt::format("{} at {:.0f},{:.0f} to {:.0f},{:.0f}", task.classes[d.label], d.left, d.top,
                                    d.right, d.bottom),
                        fmt::format("{:.3f}", d.score)});
      }
    }
    if (drawings) drawings->draw(file, answers, result);
  };
  constexpr std::size_t kImagesAtOnce = 1024;  // Bounds the memory.
  for (std::size_t first = 0; first < samples.size(); first += kImagesAtOnce) {
    const auto some = std::span(samples).subspan(first, std::min(kImagesAtOnce, samples.size() - first));
    predict_each(predictor, ImageCache(some, model.preprocessing, {}, {.threads = parser.threads()}), take);
  }
  parser.json() ? print_json({{"results", results}}) : print_table(rows, 3);
}

}  // namespace shohin::cli
