#include "shohin/train/trainer.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "shohin/core/error.h"

namespace shohin {
namespace {

/// Running statistics trail the weights by some tens of steps. Only a long run's weights come to rest for that many, so
/// a short one measures them anew at its end.
constexpr Index kLongRun = 100;
constexpr Index kBatchesToMeasure = 16;

constexpr double kShareWithMosaics = 0.85;

/// Replaces batch norm's running statistics with those that the present weights give on the first few batches.
void measure_statistics(const Model& model, Batcher& batcher, Index batches, const DevicePtr& device,
                        const Ranks& ranks) {
  const LabelledBatch inputs(model.preprocessing, {}, batcher.form());
  const auto run = [&](Index first, Index last) {
    Plan plan =
        compile(device, model.network({inputs.images()}), {.mode = Mode::training, .restart_statistics = first == 0});
    for (Index step = first; step < last; ++step) {
      inputs.feed(plan, batcher.at(step));
      plan.run();
    }
  };
  run(0, 1);
  if (batches > 1) run(1, batches);
  average_statistics(ranks, model.network.parameters());
}

void require_equal_weights(const Ranks& ranks, const Parameters& parameters) {
  std::string digests;
  for (const std::vector<float>& values : snapshot_of(parameters))
    digests += std::to_string(digest({reinterpret_cast<const char*>(values.data()), values.size() * sizeof(float)}));
  if (std::ranges::count(ranks.gather(digests), digests) < ranks.size())
    throw std::runtime_error("the ranks' weights have drifted apart; run them on machines of one kind");
}

[[noreturn]] void diverged(std::string_view what, std::size_t epoch, float rate) {
  throw std::range_error(fmt::format(
      "{} in epoch {}, at a learning rate of {:.3g}; try a lower rate, or clip the gradients", what, epoch, rate));
}

}  // namespace

Trainer::Trainer(const Model& model, const TrainingData& data, Recipe recipe, const DevicePtr& device)
    : model_(model),
      device_(device),
      data_(data),
      recipe_(std::move(recipe)),
      batcher_(data.train, recipe_.batch_of_a_rank(), recipe_.augmentation, recipe_.seed,
               {ranks().rank(), ranks().size()}),
      step_(model, data.train, recipe_, device),
      predictor_(model, device, data.val.size()),
      state_{.data = digest_of_data(), .epoch_losses = std::vector<float>(loss_names(model.tasks).size())} {
  // A running variance starts at 1, and would need a hundred steps to come down to the 0.001 of a depthwise layer.
  measure_statistics(model, batcher_, 1, device, ranks());
}

std::uint64_t Trainer::digest_of_data() const { return 3 * data_.train.digest() + data_.val.digest(); }

double Trainer::fraction(double steps_ahead) const {
  const auto own = [&] { return own_fraction(steps_ahead); };
  return recipe_.seconds > 0 || recipe_.epochs + recipe_.steps == 0 ? ranks().decided(own) : own();
}

double Trainer::own_fraction(double steps_ahead) const {
  const auto steps = static_cast<double>(state_.steps);
  const Index all = recipe_.steps > 0 ? recipe_.steps : recipe_.epochs * batcher_.steps_per_epoch();
  const double by_steps = all > 0 ? (steps + steps_ahead) / static_cast<double>(all) : 0;
  if (state_.steps == 0 || (all > 0 && recipe_.seconds == 0)) return by_steps;
  // Scoring an image takes about a third as long as training on it.
  const double per_step = state_.step_seconds / steps;
  const Index batches = (data_.val.size() + data_.images_to_score) / recipe_.batch + kBatchesToMeasure;
  const double scoring = per_step / 3 * static_cast<double>(batches);
  const double available = std::max(recipe_.seconds - scoring, recipe_.seconds / 2);
  return available > 0 ? std::max(by_steps, (seconds() + steps_ahead * per_step) / available) : 1;
}

void Trainer::step(Observer& observer) {
  const Index steps_in_epoch = state_.steps % batcher_.steps_per_epoch() + 1;
  Progress progress{.epoch = std::ssize(state_.epochs) + 1, .rate = recipe_.schedule.at(fraction(0.5))};
  learn(progress);
  if (recipe_.after_step) recipe_.after_step(progress.fraction);
  progress.loss = std::accumulate(state_.epoch_losses.begin(), state_.epoch_losses.end(), 0.0) /
                  static_cast<double>(steps_in_epoch);
  observer.on_step(progress);
  if (finished() || steps_in_epoch == batcher_.steps_per_epoch()) end_epoch(progress, steps_in_epoch, observer);
}

void Trainer::feed(Index step) {
  if (std::exchange(fed_, step) == step) return;
  if (fraction(static_cast<double>(step - state_.steps)) >= kShareWithMosaics) batcher_.end_mosaics();
  const Stopwatch watch;
  step_.feed(batcher_.at(step, !step_.holds_images()));
  state_.waiting_seconds += watch.seconds();
}

void Trainer::learn(Progress& progress) {
  const Stopwatch watch;
  feed(state_.steps);
  step_.run(progress.rate, state_.fraction);
  feed(state_.steps + 1);  // While a GPU works.
  for (std::size_t t = 0; const float loss : step_.losses()) {
    if (!std::isfinite(loss))
      diverged(fmt::format("the loss became {} for task '{}'", loss, loss_names(model_.tasks)[t]), progress.epoch,
               progress.rate);
    state_.epoch_losses[t++] += loss;
  }
  ++state_.steps;
  state_.step_seconds += watch.seconds();
  progress.fraction = state_.fraction = std::min(1.0, fraction(0));
  progress.images_per_second = static_cast<double>(state_.steps * recipe_.batch) / state_.step_seconds;
  progress.seconds = seconds();
}

void Trainer::end_epoch(const Progress& progress, Index steps, Observer& observer) {
  const Index epochs_between_checks = 1 + 3 * data_.val.size() / data_.train.size();  // A tenth of the run's time.
  std::optional<Scores> val;
  bool kept = false;
  if (finished() || progress.epoch % epochs_between_checks == 0) {
    step_.average().swap();
    if (finished() && state_.steps < kLongRun)
      measure_statistics(model_, batcher_, std::min(state_.steps, kBatchesToMeasure), device_, ranks());
    if (data_.val.size() > 0) {
      val = score(predictor_, data_.val);
    } else {
      predictor_.predict(data_.train.image(0).pixels);  // It throws on weights that have diverged.
    }
    kept = offer(val);
    step_.average().swap();
  }

  if (ranks().size() > 1) require_equal_weights(ranks(), model_.network.parameters());

  EpochRecord& record = state_.epochs.emplace_back(static_cast<float>(progress.seconds), progress.rate,
                                                   static_cast<float>(state_.waiting_seconds / state_.step_seconds));
  for (float& sum : state_.epoch_losses) record.losses.push_back(std::exchange(sum, 0) / static_cast<float>(steps));
  for (std::size_t t = 0; t < model_.tasks.size(); ++t) {
    const bool scored = val && !val->tasks[t].verdicts().empty();
    record.val.push_back(scored ? static_cast<float>(val->tasks[t].main().value) : kUnknown);
  }
  observer.on_epoch(progress, val, kept);
}

bool Trainer::offer(const std::optional<Scores>& val) {
  if (const double merit = val ? val->merit() : NAN; !std::isnan(merit) && state_.fraction >= recipe_.settled) {
    if (merit < state_.best_merit - val->standard_error()) return false;
    state_.best_merit = std::max(state_.best_merit, merit);
  }
  state_.kept = snapshot_of(model_.network.parameters());
  return true;
}

RunState Trainer::state() const {
  RunState state = state_;
  state.seconds = seconds();
  state.present = snapshot_of(step_.state());
  // A step's loss is of the weights before it, so it does not vouch for these.
  for (std::size_t i = 0; i < state.present.size(); ++i) {
    if (std::ranges::all_of(state.present[i], [](float value) { return std::isfinite(value); })) continue;
    diverged(fmt::format("'{}' stopped being finite", step_.state()[i].name()),
             (state.steps - 1) / batcher_.steps_per_epoch() + 1, recipe_.schedule.at(own_fraction(-0.5)));
  }
  return state;
}

void Trainer::resume(RunState state) {
  if (state.data != digest_of_data()) {
    throw InputError(
        "the images or their labels have changed since the checkpoint; put them back, or start a new run with this one "
        "as --model");
  }
  if (state.fraction < 1 || !state.present.empty()) restore(step_.state(), std::exchange(state.present, {}));
  step_.resume_after(state.steps);
  earlier_seconds_ = state.seconds - clock_.seconds();
  state_ = std::move(state);
}

void Trainer::with_result(const std::function<void()>& use) {
  Snapshot present = snapshot_of(model_.network.parameters());
  keep_result();
  use();
  restore(model_.network.parameters(), std::move(present));
}

void Trainer::keep_result() {
  if (!state_.kept.empty()) restore(model_.network.parameters(), state_.kept);
}

bool train_and_save(Trainer& trainer, Observer& observer, const std::function<bool()>& should_stop,
                    const std::function<void()>& save) {
  constexpr double kWorkPerSave = 50;  // So that saving takes 2% of the run at most.
  constexpr double kSecondsWithinAnEpoch = 60;
  Stopwatch since_save;
  double cost_of_saving = 0;
  while (!trainer.finished()) {
    const std::size_t epochs = trainer.epochs().size();
    trainer.step(observer);
    if (trainer.finished()) break;
    const bool stops = trainer.ranks().any(should_stop());
    const bool is_due = trainer.epochs().size() > epochs || since_save.seconds() > kSecondsWithinAnEpoch;
    if (!stops && !(is_due && since_save.seconds() > kWorkPerSave * cost_of_saving)) continue;
    since_save = {};
    if (trainer.ranks().leads()) save();
    cost_of_saving = std::exchange(since_save, {}).seconds();
    if (stops) return false;
  }
  return true;
}

void train(const Model& model, const TrainingData& data, const Recipe& recipe, const DevicePtr& device,
           Observer& observer) {
  Trainer trainer(model, data, recipe, device);
  while (!trainer.finished()) trainer.step(observer);
  trainer.keep_result();
}

}  // namespace shohin
