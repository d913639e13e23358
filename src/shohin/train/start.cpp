#include "shohin/train/start.h"

#include <algorithm>
#include <cmath>

#include "shohin/core/error.h"
#include "shohin/model/summary.h"
#include "shohin/nn/cell_aids.h"
#include "shohin/nn/detection/head.h"
#include "shohin/nn/head.h"
#include "shohin/nn/onnx/onnx.h"
#include "shohin/train/network_choice.h"
#include "shohin/train/run_folder.h"

namespace shohin {
namespace {

constexpr ImageSize kUsualPretrainedSize{224, 224};

Checkpoint open_checkpoint(const std::filesystem::path& path) {
  if (path.extension() == ".onnx") throw InputError("--weights takes safetensors; give an ONNX file as --model");
  std::error_code error;
  return Checkpoint(std::filesystem::is_directory(path, error) ? path / RunFolder::kModelFile : path);
}

bool covers(const Task& known, const Task& task) {
  const auto is_among_them = [&](const std::string& name) { return std::ranges::count(known.classes, name) > 0; };
  return known.kind == task.kind && known.channels == task.channels && std::ranges::all_of(task.classes, is_among_them);
}

bool has_batch_norm(const Graph& network) {
  return std::ranges::any_of(ancestors(network.outputs), [](const Tensor& t) {
    return made_by(t, "batch_norm") && !t.node().name.starts_with(kHeadsScope);
  });
}

double weight_scale(const Graph& network, const Parameters& new_head) {
  double squares = 0;
  Index count = 0;
  for (const Parameter& p : network.parameters()) {
    if (p.rank() < 2 || p.kind() != Parameter::Kind::weight || std::ranges::count(new_head, p) > 0) continue;
    for (const double value : p.read()) squares += value * value;
    count += p.elements();
  }
  return std::sqrt(squares / static_cast<double>(std::max<Index>(count, 1)));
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
    if (is_quantized(model_.network))
      throw InputError("{} is quantised, and cannot be trained or pruned; use the model that it was made from",
                       trained_->name);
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

Model Start::finish(const Circumstances& c) {
  keeps_heads_ = names_its_classes_ && select_known(c.tasks);
  if (keeps_heads_) return within_budget(c);
  Preprocessing& p = model_.preprocessing;
  if (trained_) {
    adapt_trained(c);
  } else if (checkpoint_) {
    if (c.has_boxes()) p.size = choose_detection_size(c);
    build_from_zoo(c.tasks);
    const Index macs = summarise(model_.network.outputs).total.macs;
    p.size = wishes_.size.value_or(tuning_size(c, macs));
    p.size = fit_to_budget(wishes_, c, {model_.architecture, p.size}, from_zoo(c.tasks, p.channels)).size;
    build_from_zoo(c.tasks);  // Dense heads depend on the size.
    checkpoint_->load_into(model_.network);
  } else {
    const NetworkChoice choice = choose_network(wishes_, c);
    p = {choice.size, c.survey.channels};
    model_.architecture = choice.name;
    build_from_zoo(c.tasks);
  }
  if (!c.has_boxes() && !class_layers_of(model_.network).empty())
    throw InputError("{} is a detector, and this data has no boxes; choose another --model", model_.architecture);
  p.letterbox = c.has_boxes();
  const Parameters before = model_.network.parameters();
  if (!is_plain_classifier(c.tasks)) {
    model_.network = with_new_heads(model_.network, c.tasks, wishes_.seed);
  } else if (trained_) {
    model_.network = with_new_head(model_.network, outputs_for(c.tasks[0]), wishes_.seed);
  }
  if (trained_ || checkpoint_) new_head_ = head_of(model_.network);
  if (trained_) std::erase_if(new_head_, [&](const Parameter& known) { return std::ranges::count(before, known) > 0; });
  model_.tasks = c.tasks;
  return trained_ ? within_budget(c) : model_;
}

void Start::describe_network(Circumstances& c) const {
  c.new_head = new_head_;
  c.has_batch_norm = has_batch_norm(model_.network);
  c.has_cells = has_cells(model_.network);
  c.weight_scale = weight_scale(model_.network, new_head_);
}

/// A trained network can only be given smaller images.
Model Start::within_budget(const Circumstances& c) const {
  const auto at = [&](const NetworkChoice& choice) {
    Model model = model_;
    model.preprocessing.size = choice.size;
    model.network = model.on_one_image();
    model.check();
    return model;
  };
  if (!wishes_.budget.needs_board()) return model_;
  try {
    return at(fit_to_budget(wishes_, c, {"", model_.preprocessing.size},
                            [&](const NetworkChoice& choice) { return at(choice).network; }));
  } catch (const InputError&) {
    return model_;  // It has its size built in.
  }
}

/// If the model has all these tasks and their classes, leaves it with just those, in this order.
bool Start::select_known(const std::vector<Task>& tasks) {
  Model selected = model_;
  selected.tasks.clear();
  selected.network.outputs.clear();
  const bool by_name = !is_plain_classifier(model_.tasks) || !is_plain_classifier(tasks);
  for (const Task& task : tasks) {
    const auto known = by_name ? std::ranges::find(model_.tasks, task.name, &Task::name) : model_.tasks.begin();
    if (known == model_.tasks.end() || !covers(*known, task)) return false;
    selected.tasks.emplace_back(*known).name = task.name;
    selected.network.outputs.push_back(model_.network.outputs[known - model_.tasks.begin()]);
  }
  model_ = std::move(selected);
  return true;
}

void Start::build_from_zoo(const std::vector<Task>& tasks) {
  const ZooNetwork zoo = find_in_zoo(model_.architecture, read_genotype).value();
  if (zoo.dense && std::ranges::none_of(tasks, &Task::is_dense))
    throw InputError("{} gives maps, and this data has labels for whole images; use mobilenet", model_.architecture);
  const Preprocessing& p = model_.preprocessing;
  model_.network = zoo.build(p.channels, p.size.height, p.size.width, outputs_for(tasks[0]), wishes_.seed);
}

ImageSize Start::tuning_size(const Circumstances& c, Index macs) const {
  return c.has_boxes() ? choose_detection_size(c) : choose_tuning_size(wishes_, c, model_.preprocessing.size, macs);
}

void Start::adapt_trained(const Circumstances& c) {
  Preprocessing& p = model_.preprocessing;
  const Index macs = summarise(model_.network({ImageBatch(p, 1).images})).total.macs;
  if (const ImageSize size = tuning_size(c, macs); !wishes_.size && size != p.size) {
    try {
      model_.network = trained_->open({.size = size}).on_one_image();
      p.size = size;
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): a network that has its size built in keeps it.
    }
  }
  model_.network = model_.on_one_image();
}

}  // namespace shohin
