#include "shohin/train/start.h"

#include <algorithm>

#include "shohin/core/error.h"
#include "shohin/model/summary.h"
#include "shohin/nn/head.h"
#include "shohin/nn/onnx/onnx.h"
#include "shohin/train/run_folder.h"

namespace shohin {
namespace {

constexpr ImageSize kUsualPretrainedSize{224, 224};

Checkpoint open_checkpoint(const std::filesystem::path& path) {
  if (path.extension() == ".onnx") throw InputError("--weights takes safetensors; give an ONNX file as --model");
  std::error_code error;
  return Checkpoint(std::filesystem::is_directory(path, error) ? path / RunFolder::kModelFile : path);
}

bool knows(const Model& model, const std::vector<std::string>& classes) {
  const std::vector<std::string>& known = model.tasks[0].classes;
  return std::ranges::all_of(classes, [&](const std::string& name) { return std::ranges::count(known, name) > 0; });
}

}  // namespace

Start::Start(const Wishes& wishes, const Normalisation& given) : wishes_(wishes) {
  if (wishes.model) {
    model_.architecture = *wishes.model;
    if (ModelSource source(*wishes.model); !source.zoo) trained_ = std::move(source);
  }
  if (trained_ && wishes.weights)
    throw InputError("--weights go into a zoo network, and {} has its own", trained_->name);
  if (trained_) {
    std::optional<ImageSize> size = wishes.size;
    if (!size && trained_->is_onnx()) size = onnx_image_size(trained_->file).value_or(kUsualPretrainedSize);
    model_ = trained_->open({.size = size});
    // Classes that are only numbered must not pass for a dataset's digits.
    names_its_classes_ = !model_.preprocessing.normalisation.mean.empty();
    complete_normalisation(model_.preprocessing, given, trained_->name);
  } else if (wishes.weights) {
    checkpoint_ = open_checkpoint(*wishes.weights);
    if (!wishes.model) model_.architecture = checkpoint_->architecture();
    model_.preprocessing = checkpoint_->preprocessing();
    complete_normalisation(model_.preprocessing, given, *wishes.weights);
  }
}

Model Start::finish(const Circumstances& c, const std::vector<std::string>& classes) {
  if (names_its_classes_ && knows(model_, classes)) return model_;
  Preprocessing& p = model_.preprocessing;
  if (trained_) {
    adapt_trained(c, std::ssize(classes));
  } else if (checkpoint_) {
    build_from_zoo(std::ssize(classes));
    checkpoint_->load_into(model_.network);
    p.size =
        wishes_.size.value_or(choose_tuning_size(wishes_, c, p.size, summarise(model_.network.outputs).total.macs));
  } else {
    p = {wishes_.size.value_or(choose_size(c)), c.survey.channels};
    if (!wishes_.model) model_.architecture = choose_network(wishes_, c, p.size);
    build_from_zoo(std::ssize(classes));
  }
  if (trained_ || checkpoint_) new_head_ = head_of(model_.network);
  model_.tasks = {{.classes = classes}};
  return model_;
}

void Start::build_from_zoo(Index classes) {
  const ZooNetwork zoo = find_in_zoo(model_.architecture).value();
  if (zoo.dense)
    throw InputError("{} gives maps, and this data has a class for each image; use mobilenet", model_.architecture);
  const Preprocessing& p = model_.preprocessing;
  model_.network = zoo.build(p.channels, p.size.height, p.size.width, classes, wishes_.seed);
}

void Start::adapt_trained(const Circumstances& c, Index classes) {
  Preprocessing& p = model_.preprocessing;
  const Index macs = summarise(model_.network({ImageBatch(p, 1).images})).total.macs;
  if (const ImageSize size = choose_tuning_size(wishes_, c, p.size, macs); !wishes_.size && size != p.size) {
    try {
      model_.network = trained_->load_trained({.size = size, .normalisation = p.normalisation}).network;
      p.size = size;
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): a network that has its size built in keeps it.
    }
  }
  model_.network = with_new_head(model_.network, classes, wishes_.seed);
}

}  // namespace shohin
