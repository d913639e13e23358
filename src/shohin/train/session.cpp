#include "shohin/train/session.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "shohin/core/error.h"
#include "shohin/datasets/splits.h"
#include "shohin/model/summary.h"
#include "shohin/train/start.h"

namespace shohin {
namespace {

/// Writes each epoch into the run folder, and the model now and then, so that a killed run leaves one.
class Recorder final : public Observer {
 public:
  Recorder(RunFolder& folder, const Model& model, Observer& next) : folder_(folder), model_(model), next_(next) {}

  void on_step(const Progress& progress) override { next_.on_step(progress); }

  void on_epoch(const Progress& progress, const std::optional<Scores>& val, bool kept) override {
    constexpr double kSecondsBetweenSaves = 10;
    folder_.record(progress, val);
    if (kept && progress.fraction < 1 && since_save_.seconds() > kSecondsBetweenSaves) {
      folder_.save(model_);
      since_save_ = {};
    }
    next_.on_epoch(progress, val, kept);
  }

 private:
  RunFolder& folder_;
  const Model& model_;
  Observer& next_;
  Stopwatch since_save_;
};

template <class Splits>
Split most_independent(const Splits& splits) {
  return splits[kTest].size() > 0 ? kTest : splits[kVal].size() > 0 ? kVal : kTrain;
}

Dataset read_data(const TrainRequest& request, const Cut& cut) {
  Dataset dataset = open_dataset(request.data, {.cut = cut, .threads = request.threads});
  Samples& samples = dataset.splits[kTrain];
  if (samples.empty()) throw InputError("{}: it has no training images", request.data);
  if (dataset.tasks[0].classes.size() < 2)
    throw InputError("{}: its only class is '{}', and a classifier needs two", request.data,
                     dataset.tasks[0].classes[0]);
  if (request.val_fraction && dataset.has_own_val)
    throw InputError("{}: it has its own val split; leave out --val-fraction", request.data);
  if (request.limit > std::ssize(samples))
    throw InputError("--limit is more than the {} training images", samples.size());
  if (request.limit) keep_only(samples, *request.limit);
  return dataset;
}

void note_unlearnable_classes(Dataset& dataset) {
  std::vector<bool> trained(dataset.tasks[0].classes.size());
  for (const Sample& sample : dataset.splits[kTrain]) trained[static_cast<Index>(sample.labels[0])] = true;
  for (std::size_t i = 0; i < trained.size(); ++i) {
    if (!trained[i]) dataset.problems.note({}, "class '{}' has no training images", dataset.tasks[0].classes[i]);
  }
}

bool has_batch_norm(const Graph& network) {
  return std::ranges::any_of(ancestors(network.outputs),
                             [](const Tensor& t) { return t.node().op && t.node().op->name() == "batch_norm"; });
}

double weight_scale(const Graph& network) {
  double squares = 0;
  Index count = 0;
  for (const Parameter& p : network.parameters()) {
    if (p.rank() < 2 || p.kind() != Parameter::Kind::weight) continue;
    for (const double value : p.read()) squares += value * value;
    count += p.elements();
  }
  return std::sqrt(squares / static_cast<double>(std::max<Index>(count, 1)));
}

}  // namespace

Session::Session(const TrainRequest& request, DevicePtr device) : device_(std::move(device)) {
  const Wishes& wishes = request.wishes;
  Start start(wishes, request.normalisation);
  Cut cut = start.cut();
  cut.val_fraction = request.val_fraction.value_or(cut.val_fraction);
  dataset_ = read_data(request, cut);
  const Samples& samples = dataset_.splits[kTrain];
  Circumstances circumstances{std::ssize(samples), survey(samples, request.threads), dataset_.may_flip,
                              device_->nominal_macs_per_second()};
  model_ = start.finish(circumstances, dataset_.tasks[0].classes);
  model_.cut = dataset_.cut;
  circumstances.new_head = start.new_head();
  circumstances.has_batch_norm = has_batch_norm(model_.network);
  circumstances.weight_scale = weight_scale(model_.network);

  Preprocessing& preprocessing = model_.preprocessing;
  relabel(dataset_, 0, model_.tasks[0].classes);
  note_unlearnable_classes(dataset_);
  const Tensor image = input("image", {1, preprocessing.channels, preprocessing.size.height, preprocessing.size.width});
  recipe_ = choose_recipe(wishes, circumstances, preprocessing.size, summarise(model_.network({image})).total.macs);

  for (Samples& split : dataset_.splits) images_.emplace_back(std::exchange(split, {}), preprocessing, request.threads);
  if (preprocessing.normalisation.mean.empty()) preprocessing.normalisation = images_[kTrain].statistics();
  complete_normalisation(preprocessing, request.normalisation, request.data);
  model_.check();
}

Evaluation Session::run(RunFolder& folder, Observer& observer) {
  const Split split = most_independent(images_);
  Recipe remaining = recipe_;
  // However slow the loading was, an untrained model would help nobody.
  remaining.seconds = std::max(recipe_.seconds - clock_.seconds(), recipe_.seconds / 2);
  Recorder recorder(folder, model_, observer);
  train(model_, {images_[kTrain], images_[kVal], images_[split].size()}, remaining, device_, recorder);
  // Scoring comes first: it fails on a model that has diverged.
  Evaluation evaluation{kSplitNames.at(split), score(model_, images_[split], device_)};
  folder.save(model_);
  return evaluation;
}

Evaluation evaluate(const Model& model, Dataset dataset, std::string split, const DevicePtr& device, int threads) {
  if (split.empty()) split = kSplitNames.at(most_independent(dataset.splits));
  Samples samples;
  for (const Split s : {kTrain, kVal, kTest}) {
    if (split == kAllSplits || split == kSplitNames.at(s))
      std::ranges::move(dataset.splits[s], std::back_inserter(samples));
  }
  if (samples.empty()) throw InputError("the data has no {} split", split);
  return {split, score(model, ImageCache(samples, model.preprocessing, threads), device)};
}

}  // namespace shohin
