#include "shohin/train/model_source.h"

#include "shohin/core/error.h"
#include "shohin/core/plan.h"
#include "shohin/datasets/folder.h"
#include "shohin/datasets/readers/readers.h"
#include "shohin/datasets/tables/text.h"
#include "shohin/model/model_file.h"
#include "shohin/nn/detection/head.h"
#include "shohin/nn/onnx/onnx.h"
#include "shohin/train/run_folder.h"

namespace shohin {
namespace {

Model untrained(const std::string& name, const ZooNetwork& zoo, const ModelSettings& settings) {
  const ImageSize size = settings.size.value_or(ImageSize{zoo.usual_size, zoo.usual_size});
  const Index usual_outputs = zoo.dense ? 1 : settings.class_names.empty() ? 10 : std::ssize(settings.class_names);
  const Index outputs = settings.classes.value_or(usual_outputs);
  Model model{.architecture = name, .network = zoo.build(3, size.height, size.width, outputs)};
  model.preprocessing = {size, 3, {std::vector(3, 0.5F), std::vector(3, 0.5F)}, zoo.detects};
  model.tasks = {zoo.dense ? Task{.name = "maps", .kind = Task::Kind::tensor}
                           : Task{.classes = numbered_classes(outputs)}};
  if (zoo.detects) model.tasks = {{"boxes", numbered_classes(outputs), Task::Kind::detection}};
  return model;
}

void settle_statistics(const Model& model, const DevicePtr& device) {
  constexpr Index kBatch = 4;
  const Preprocessing& p = model.preprocessing;
  const Tensor noise = input("noise", {kBatch, p.channels, p.size.height, p.size.width});
  Plan plan = compile(device, model.network({noise}), {.mode = Mode::training, .restart_statistics = true});
  plan.set(noise, Random(0, "noise").uniforms(noise.elements(), -2, 2));
  plan.run();
}

void name_classes(Model& model, const std::vector<std::string>& names) {
  if (names.empty()) return;
  if (model.tasks.size() != 1 || model.tasks[0].classes.empty())
    throw InputError("--labels needs a model whose one output is a classification");
  if (names.size() != model.tasks[0].classes.size())
    throw InputError("--labels names {} classes, and the model has {}", names.size(), model.tasks[0].classes.size());
  model.tasks[0].classes = names;
}

Model completed(Model model, const ModelSettings& settings, std::string_view source) {
  complete_normalisation(model.preprocessing, settings.normalisation, source);
  model.check();
  return model;
}

}  // namespace

Genotype read_genotype(const std::string& file) {
  constexpr std::uintmax_t kLargestLog = 64 << 20;
  if (std::error_code error; !std::filesystem::is_regular_file(file, error))
    throw InputError("the genotype '{}' is no file and none of {}", file, kGenotypeNames);
  if (std::filesystem::file_size(file) > kLargestLog) throw InputError("{}: a genotype's file may have 64 MB", file);
  Problems notes;
  const std::string text = read_text(file, notes);
  try {
    return parse_genotype(text);
  } catch (const InputError& error) {
    throw InputError("{}: {}", file, error.what());
  }
}

ModelSource::ModelSource(std::string given) : name(std::move(given)) {
  // A run folder may well be called "resnet9". It is meant only if it holds a model.
  std::error_code error;
  const bool is_folder = std::filesystem::is_directory(name, error);
  file = is_folder ? std::filesystem::path(name) / RunFolder::kModelFile : std::filesystem::path(name);
  const bool exists = std::filesystem::exists(file, error);
  if (!exists) zoo = find_in_zoo(name, read_genotype);
  if (exists || zoo) return;
  if (is_folder) throw InputError("{} is not a run folder: it has no {}", name, RunFolder::kModelFile);
  throw InputError("'{}' is no file, no run folder and none of {}", name, kZooNames);
}

std::string ModelSource::absolute_name() const {
  constexpr std::string_view kCells = "cells:";
  if (!zoo) return std::filesystem::absolute(name);
  if (!name.starts_with(kCells)) return name;
  const std::size_t colon = name.rfind(':');
  return fmt::format("{}{}{}", kCells, absolute_genotype(name.substr(kCells.size(), colon - kCells.size())),
                     name.substr(colon));
}

std::string absolute_genotype(const std::string& genotype) {
  return built_in_genotype(genotype) ? genotype : std::filesystem::absolute(genotype).string();
}

bool ModelSource::is_onnx() const { return !zoo && lower_case(file.extension().native()) == ".onnx"; }

Model ModelSource::open(const ModelSettings& settings) const {
  if (settings.classes && !zoo) throw InputError("--classes applies to zoo networks; a trained model has its own");
  Model model = zoo ? untrained(name, *zoo, settings) : is_onnx() ? load_onnx(file, settings.size) : load_model(file);
  if (settings.size) model.preprocessing.size = *settings.size;
  if (std::ranges::any_of(model.tasks, &Task::has_boxes) && settings.size)
    check_detector_input(input("images", {1, 1, settings.size->height, settings.size->width}));
  name_classes(model, settings.class_names);
  return model;
}

Model ModelSource::load(const ModelSettings& settings, const DevicePtr& device) const {
  Model model = completed(open(settings), settings, name);
  if (zoo) settle_statistics(model, device);
  return model;
}

Model ModelSource::load_trained(const ModelSettings& settings) const {
  if (zoo)
    throw InputError("a zoo name is an untrained network; give a model file or a run folder from `shohin train`");
  return for_inference(completed(open(settings), settings, name));
}

void complete_normalisation(Preprocessing& preprocessing, const Normalisation& given, std::string_view source) {
  for (const auto part : {&Normalisation::mean, &Normalisation::std}) {
    const std::vector<float>& values = given.*part;
    std::vector<float>& own = preprocessing.normalisation.*part;
    if (!values.empty()) own = values.size() == 1 ? std::vector(preprocessing.channels, values[0]) : values;
    if (!own.empty()) continue;
    throw InputError(
        "{} does not say how its images were normalised; give --mean and --std, which for most ImageNet weights are "
        "--mean 0.485,0.456,0.406 --std 0.229,0.224,0.225",
        source);
  }
}

}  // namespace shohin
