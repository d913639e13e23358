#include "shohin/train/session.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "shohin/core/error.h"
#include "shohin/datasets/splits.h"
#include "shohin/model/model_file.h"
#include "shohin/model/summary.h"
#include "shohin/train/report_sections.h"
#include "shohin/train/run_report.h"
#include "shohin/train/start.h"

namespace shohin {
namespace {

/// The model's own, with what the request changes. Throws if that would score a model on images that it has learnt
/// from.
Cut cut_for(const TrainRequest& request, const Cut& own) {
  Cut cut = own;
  cut.val_fraction = request.val_fraction.value_or(own.val_fraction);
  cut.group = request.group.value_or(own.group);
  const bool regroups = cut.group != own.group;
  if (!own.pins.empty() && (regroups || cut.val_fraction > own.val_fraction) &&
      read_dataset(request.data, {own, request.tasks, request.cache.threads, true}).was_cut_before) {
    throw InputError(
        "the model has learnt from this data, and {0} would move some of those images to where it is scored; leave {0} "
        "out, or train a new model with it",
        regroups ? "--group" : "--val-fraction");
  }
  return cut;
}

Dataset read_data(const TrainRequest& request, const Start& start) {
  const Cut cut = cut_for(request, start.cut());
  Dataset dataset = request.keeps_tasks && request.tasks.empty() && !request.group
                        ? open_dataset(request.data, start.tasks(), cut, request.cache.threads)
                        : open_dataset(request.data, {cut, request.tasks, request.cache.threads, !request.group});
  Samples& samples = dataset.splits[kTrain];
  if (samples.empty()) throw InputError("{}: it has no training images", request.data);
  if (request.val_fraction && dataset.has_own_val)
    throw InputError("{}: it has its own val split; leave out --val-fraction", request.data);
  if (request.limit > std::ssize(samples))
    throw InputError("--limit is more than the {} training images", samples.size());
  if (request.limit) keep_only(samples, *request.limit);
  return dataset;
}

void check_learnable(Dataset& dataset, std::size_t t, const std::string& data) {
  const Task& task = dataset.tasks[t];
  if (task.has_boxes()) {
    if (std::ranges::all_of(dataset.splits[kTrain], [](const Sample& sample) { return sample.boxes.empty(); }))
      throw InputError("{}: no training image has a box; `shohin check` says what it found", data);
    return;
  }
  if (task.classes.size() == 1) {
    throw InputError("{}: the only class of '{}' is '{}', and a classifier needs two", data, task.name,
                     task.classes[0]);
  }
  std::set<float> labels;
  for (const Sample& sample : dataset.splits[kTrain]) {
    if (is_known(sample.labels[t])) labels.insert(sample.labels[t]);
  }
  if (labels.empty())
    throw InputError("{}: no training image has a label for '{}'; leave it out with --tasks", data, task.name);
  for (std::size_t i = 0; !task.is_dense() && i < task.classes.size(); ++i) {
    if (!labels.contains(static_cast<float>(i)))
      dataset.problems.note({}, "class '{}' of '{}' has no training images", task.classes[i], task.name);
  }
}

void apply_suppression(const Wishes& wishes, std::vector<Task>& tasks) {
  if ((wishes.nms_overlap || wishes.nms_by_class) && std::ranges::none_of(tasks, &Task::has_boxes))
    throw InputError("--nms and --nms-iou apply to boxes, and the data has none");
  for (Task& task : tasks) {
    task.suppression.overlap = wishes.nms_overlap.value_or(task.suppression.overlap);
    task.suppression.by_class = wishes.nms_by_class.value_or(task.suppression.by_class);
  }
}

std::string describe(const Task& task) {
  return task.has_classes() ? fmt::format("{} ({}, {} classes)", task.name, task.kind_name(), task.classes.size())
                            : fmt::format("{} ({})", task.name, task.kind_name());
}

}  // namespace

Session::Session(const TrainRequest& request, DevicePtr device) : device_(std::move(device)) {
  Start start(request.wishes, request.normalisation);
  dataset_ = read_data(request, start);
  for (std::size_t t = 0; t < dataset_.tasks.size(); ++t) check_learnable(dataset_, t, request.data);
  const Samples& samples = dataset_.splits[kTrain];
  Circumstances circumstances{std::ssize(samples), survey(samples, request.cache.threads), dataset_.may_flip,
                              device_->nominal_macs_per_second()};
  circumstances.tasks = dataset_.tasks;
  model_ = start.finish(circumstances);
  model_knows_tasks_ = start.keeps_heads();
  model_.cut = dataset_.cut;
  apply_suppression(request.wishes, model_.tasks);
  for (std::size_t t = 0; t < model_.tasks.size(); ++t) {
    if (model_.tasks[t].classes != dataset_.tasks[t].classes) relabel(dataset_, t, model_.tasks[t].classes);
  }

  start.describe_network(circumstances);
  Preprocessing& preprocessing = model_.preprocessing;
  const Graph network = model_.on_one_image();
  const Cost cost = summarise(network.outputs).total;
  if (!request.resumes) {
    request.wishes.budget.require(
        network, fmt::format("{} at {}x{}", model_.architecture, preprocessing.size.width, preprocessing.size.height),
        "choose a narrower --model or a smaller --size");
  }
  recipe_ = choose_recipe(request.wishes, circumstances, preprocessing.size, cost.macs);
  recipe_.ranks = request.ranks;

  check_aids(model_, recipe_);
  if (const Budget& budget = request.wishes.budget; budget.needs_board() || !budget.board.device())
    fit_ = budget.describe(network);

  cache_images(request.cache);
  for (std::size_t t = 0; !start.keeps_heads() && t < model_.tasks.size(); ++t)
    scale_to_labels(model_, t, images_[kTrain]);
  if (preprocessing.normalisation.mean.empty()) preprocessing.normalisation = images_[kTrain].statistics();
  complete_normalisation(preprocessing, request.normalisation, request.data);
  model_.check();
  if (ranks().size() > 1) require_agreement();
}

void Session::require_agreement() const {
  const auto lines = description();
  const std::map<std::string, std::string> by_name(lines.begin(), lines.end());
  const std::string choices =
      fmt::format("{} at {}x{}; {}; {}; data {:x}", model_.architecture, model_.preprocessing.size.width,
                  model_.preprocessing.size.height, by_name.at("recipe"), by_name.at("device"),
                  images_[kTrain].digest() ^ images_[kVal].digest());
  const std::vector<std::string> all = ranks().gather(choices);
  const auto other = std::ranges::find_if(all, [&](const std::string& own) { return own != all[0]; });
  if (other == all.end()) return;
  throw InputError(
      "the ranks differ; give all the same data, --threads and --isa, and --target with a limit\n"
      "rank 0 has {}\nrank {} has {}",
      all[0], other - all.begin(), *other);
}

void Session::use_network(Graph network, Html report) {
  model_.network = std::move(network);
  extend_head_rate(recipe_, model_.network);
  search_report_ = std::move(report);
  fit_.clear();
}

void Session::change_while_training(std::function<void(double)> change, double settled) {
  recipe_.after_step = std::move(change);
  recipe_.settled = settled;
}

Recipe Session::shortened_recipe(double share) const {
  Recipe recipe = recipe_;
  const Index steps = recipe.epochs * (images_[kTrain].size() / recipe.batch);
  if (steps > 0) recipe.steps = std::max<Index>(1, std::lround(share * static_cast<double>(steps)));
  return recipe;
}

Evaluation Session::evaluate(const Model& model) const {
  const Split split = most_independent(dataset_);
  return {kSplitNames.at(split), score(model, images_[split], device_)};
}

void Session::cache_images(CacheOptions options) {
  for (Samples& samples : dataset_.splits) {
    options.memory -= images_.emplace_back(samples, model_.preprocessing, model_.tasks, options).store().memory_bytes();
    for (Sample& sample : samples) sample.image = {};
  }
}

std::vector<std::pair<std::string, std::string>> Session::description() const {
  const auto count = [&](Split split) { return fmt::group_digits(images_[split].size()); };
  const Cost cost = summarise(model_.on_one_image().outputs).total;
  const Recipe& r = recipe_;
  std::vector<std::string> tasks;
  std::ranges::transform(model_.tasks, std::back_inserter(tasks), describe);
  return {{"data", fmt::format("{}: {} train, {} val, {} test{}", dataset_.format, count(kTrain), count(kVal),
                               count(kTest), images_[kTrain].store().streams() ? ", streamed from disk" : "")},
          {"tasks", fmt::format("{}", fmt::join(tasks, ", "))},
          {"network", !network_text_.empty()
                          ? network_text_
                          : fmt::format("{} at {}x{}: {} parameters, {} MACs{}{}", model_.architecture,
                                        model_.preprocessing.size.width, model_.preprocessing.size.height,
                                        fmt::group_digits(cost.params), fmt::group_digits(cost.macs), fit_,
                                        r.optimizer.rate_factors.empty() ? "" : "; pretrained, with a new head")},
          {"recipe", fmt::format("{}, batch {}, {} at {}, augment {}",
                                 r.epochs > 0 ? fmt::format("{} epochs", r.epochs) : fmt::format("{:g} s", r.seconds),
                                 r.batch, kOptimizerNames.at(static_cast<int>(r.optimizer.method)), r.schedule.peak,
                                 r.augmentation.to_string())},
          {"device",
           device_->description() + (ranks().size() > 1 ? fmt::format(" on each of {} ranks", ranks().size()) : "")}};
}

std::optional<Evaluation> Session::run(RunFolder& folder, Observer& observer,
                                       const std::function<bool()>& should_stop) {
  const Split split = most_independent(dataset_);
  Recipe remaining = recipe_;
  // However slow the loading was, an untrained model would help nobody.
  remaining.seconds = std::max(recipe_.seconds - seconds(), recipe_.seconds / 2);
  Trainer trainer(model_, {images_[kTrain], images_[kVal], images_[split].size()}, remaining, device_);
  if (folder.has(RunFolder::kCheckpointFile)) trainer.resume(load_checkpoint(folder / RunFolder::kCheckpointFile));
  if (!ranks().leads())
    return train_and_save(trainer, observer, should_stop, {}) ? std::optional(Evaluation()) : std::nullopt;
  folder.write_splits(dataset_);
  try {
    if (!train_and_save(trainer, observer, should_stop, [&] { save(trainer, folder); })) {
      write_report(folder, trainer, fmt::format("stopped after {} epochs", trainer.epochs().size()));
      return std::nullopt;
    }
    // Scoring comes first: it fails on a model that has diverged.
    Evaluation evaluation;
    trainer.with_result([&] {
      choose_thresholds(model_, images_[kVal], device_);
      evaluation = evaluate(model_);
    });
    save(trainer, folder);
    trainer.keep_result();
    const EpochRecord& last = trainer.epochs().back();
    write_report(folder, trainer,
                 fmt::format("{} epochs in {:.0f} s, of which {:.1f}% waiting for data", trainer.epochs().size(),
                             last.seconds, 100 * last.data_wait),
                 &evaluation);
    return evaluation;
  } catch (const std::range_error& divergence) {
    if (!folder.has(RunFolder::kCheckpointFile)) throw;
    write_report(folder, trainer, divergence.what());
    throw std::range_error(
        fmt::format("{}\n{} keeps the last good checkpoint and model; --model starts a new run from it",
                    divergence.what(), folder.path().string()));
  }
}

void Session::save(Trainer& trainer, const RunFolder& folder) {
  try {
    folder.save(trainer.state(), model_.tasks);
    trainer.with_result([&] {
      if (!trainer.finished()) choose_thresholds(model_, images_[kVal], device_);
      save_model(model_, folder / RunFolder::kModelFile);
    });
  } catch (const InputError& error) {
    if (!folder.has(RunFolder::kCheckpointFile)) throw;
    throw InputError("{}\nwhat was saved before is whole; make room, and go on with `--resume {}`", error.what(),
                     folder.path().string());
  }
}

void Session::write_report(const RunFolder& folder, const Trainer& trainer, const std::string& outcome,
                           const Evaluation* evaluation) const {
  auto lines = description();
  lines.emplace_back("run", outcome);
  for (const Problem& problem : dataset_.problems.abridged(1)) lines.emplace_back("note", problem.to_string());
  Html body = search_report_;
  body += curves_section(model_.tasks, trainer.epochs());
  if (const Split split = most_independent(dataset_); evaluation)
    body += task_sections(model_, evaluation->scores, images_[split], dataset_.splits[split], device_);
  body += augmentation_section(model_, images_[kTrain], recipe_, device_);
  shohin::write_report(folder.path(), {lines, evaluation, body});
}

}  // namespace shohin
