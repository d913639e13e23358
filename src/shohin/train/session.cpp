#include "shohin/train/session.h"

#include <utility>

#include "shohin/core/error.h"
#include "shohin/datasets/splits.h"
#include "shohin/model/summary.h"
#include "shohin/train/model_source.h"

namespace shohin {
namespace {

/// Writes each epoch into the run folder, and the model now and then, so that a killed run leaves one.
class Recorder final : public Observer {
 public:
  Recorder(const RunFolder& folder, const Model& model, Observer& next) : folder_(folder), model_(model), next_(next) {}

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
  const RunFolder& folder_;
  const Model& model_;
  Observer& next_;
  Stopwatch since_save_;
};

template <class Splits>
Split most_independent(const Splits& splits) {
  return splits[kTest].size() > 0 ? kTest : splits[kVal].size() > 0 ? kVal : kTrain;
}

void check_trainable(const Dataset& dataset, const std::string& location) {
  if (dataset.splits[kTrain].empty()) throw InputError("{}: it has no training images", location);
  if (dataset.classes.size() < 2)
    throw InputError("{}: its only class is '{}', and a classifier needs two", location, dataset.classes[0]);
}

void note_unlearnable_classes(Dataset& dataset) {
  std::vector<bool> trained(dataset.classes.size());
  for (const Sample& sample : dataset.splits[kTrain]) trained[sample.label] = true;
  for (std::size_t i = 0; i < trained.size(); ++i) {
    if (!trained[i]) dataset.notes.push_back(fmt::format("class '{}' has no training images", dataset.classes[i]));
  }
}

Model new_model(const std::string& name, const ZooNetwork& network, ImageSize size, Index channels,
                const Dataset& dataset, std::uint64_t seed) {
  if (network.dense) throw InputError("{} gives maps, and this data has a class for each image; use mobilenet", name);
  return {.architecture = name,
          .network = network.build(channels, size.height, size.width, std::ssize(dataset.classes), seed),
          .preprocessing = {size, channels},
          .tasks = {{.classes = dataset.classes}}};
}

/// One value stands for all channels.
void override_with(std::vector<float>& values, const std::vector<float>& given) {
  if (!given.empty()) values = given.size() == 1 ? std::vector(values.size(), given[0]) : given;
}

}  // namespace

Session::Session(const TrainRequest& request, DevicePtr device)
    : device_(std::move(device)), dataset_(open_dataset(request.data, request.data_options)) {
  const Wishes& wishes = request.wishes;
  const int threads = request.data_options.threads;
  Samples& samples = dataset_.splits[kTrain];
  if (request.limit) keep_only(samples, *request.limit);
  check_trainable(dataset_, request.data);
  const Circumstances circumstances{std::ssize(samples), survey(samples, threads), dataset_.may_flip,
                                    device_->nominal_macs_per_second()};

  ImageSize size = wishes.size.value_or(choose_size(circumstances));
  const std::string name = wishes.model ? *wishes.model : choose_network(wishes, circumstances, size);
  if (const auto zoo = wishes.model ? ModelSource(name).zoo : find_in_zoo(name)) {
    model_ = new_model(name, *zoo, size, circumstances.survey.channels, dataset_, wishes.seed);
  } else {
    model_ = ModelSource(name).load_trained();
    size = model_.preprocessing.size = wishes.size.value_or(model_.preprocessing.size);
    relabel(dataset_, model_.tasks[0].classes);
  }
  note_unlearnable_classes(dataset_);
  Preprocessing& preprocessing = model_.preprocessing;
  const Tensor image = input("image", {1, preprocessing.channels, size.height, size.width});
  recipe_ = choose_recipe(wishes, circumstances, size, summarise(model_.network({image})).total.macs);

  for (Samples& split : dataset_.splits) images_.emplace_back(std::exchange(split, {}), preprocessing, threads);
  if (preprocessing.normalisation.mean.empty()) preprocessing.normalisation = images_[kTrain].statistics();
  override_with(preprocessing.normalisation.mean, request.normalisation.mean);
  override_with(preprocessing.normalisation.std, request.normalisation.std);
  model_.check();
}

Evaluation Session::run(const RunFolder& folder, Observer& observer) {
  const Split split = most_independent(images_);
  Recipe remaining = recipe_;
  // However slow the loading was, an untrained model would help nobody.
  remaining.seconds = std::max(recipe_.seconds - clock_.seconds(), recipe_.seconds / 2);
  Recorder recorder(folder, model_, observer);
  train(model_, {images_[kTrain], images_[kVal], images_[split].size()}, remaining, device_, recorder);
  folder.save(model_);
  return {kSplitNames.at(split), score(model_, images_[split], device_)};
}

Evaluation evaluate(const Model& model, Dataset dataset, std::string split, const DevicePtr& device, int threads) {
  if (split.empty()) split = kSplitNames.at(most_independent(dataset.splits));
  Samples samples;
  for (const Split s : {kTrain, kVal, kTest}) {
    if (split == kAllSplits || split == kSplitNames.at(s))
      std::ranges::move(dataset.splits[s], std::back_inserter(samples));
  }
  if (samples.empty()) throw InputError("the data has no {} split", split);
  dataset.splits = {std::move(samples)};
  relabel(dataset, model.tasks[0].classes);
  return {split, score(model, ImageCache(dataset.splits[0], model.preprocessing, threads), device)};
}

}  // namespace shohin
