// A follower sends an empty message to start, and then each trial that it has finished. It gets the next one, or an
// empty message to stop.
#include "shohin/nas/cells/trial_queue.h"

#include <fmt/format.h>

#include <algorithm>

namespace shohin {
namespace {

std::string line_about(const CellTrial& t, const CellResult& result) {
  const std::string outcome =
      t.merit ? fmt::format("{} {:.2f}% in {:.0f} s", result.metric, 100 * *t.merit, t.seconds) : t.failure;
  return fmt::format("{:<12}{:<24}{:>10} parameters  {:>10}  {}",
                     CellTrial::kStageNames.at(static_cast<std::size_t>(t.stage)), result.name_of(t),
                     fmt::group_digits(t.demands.params),
                     t.demands.seconds > 0 ? fmt::format("{:.3f} ms", 1e3 * t.demands.seconds) : "", outcome);
}

}  // namespace

void TrialQueue::run(const Train& train) {
  if (!ranks_.leads()) return follow(train);
  while (true) {
    if (const std::optional<std::size_t> own = take()) {
      CellTrial trial = result_.trials[*own];
      train(trial, [&] { serve(); });
      record(trial);
    } else if (std::ssize(idle_) + 1 < ranks_.size()) {
      answer(ranks_.receive());
    } else {
      break;
    }
    serve();
    if (workshop_.should_stop()) throw SearchStopped();
  }
  for (const int rank : idle_) ranks_.send(rank, "");
}

void TrialQueue::follow(const Train& train) const {
  ranks_.send(0, "");
  for (std::string text; !(text = ranks_.receive().text).empty();) {
    CellTrial trial = trials_from_json(result_, text).at(0);
    train(trial, [] {});
    ranks_.send(0, to_json(result_, {trial}, ""));
  }
}

std::optional<std::size_t> TrialQueue::take() {
  for (std::size_t i = 0;; ++i) {
    if (i == result_.trials.size()) {
      if (workshop_.should_stop()) throw SearchStopped();
      if (!begin_(result_)) return std::nullopt;
      save_result(result_, workshop_.folder().path());
      if (!result_.trials[i].is_under_way()) workshop_.announce(line_about(result_.trials[i], result_));
    }
    if (result_.trials[i].is_under_way() && taken_.insert(i).second) return i;
  }
}

void TrialQueue::record(const CellTrial& trial) {
  const auto name = trial.checkpoint_name();
  *std::ranges::find(result_.trials, name, &CellTrial::checkpoint_name) = trial;
  save_result(result_, workshop_.folder().path());
  workshop_.forget(name);
  workshop_.announce(line_about(trial, result_));
  has_news_ = true;
}

void TrialQueue::answer(const Ranks::Message& message) {
  if (!message.text.empty()) record(trials_from_json(result_, message.text).at(0));
  idle_.push_back(message.from);
  has_news_ = true;
}

void TrialQueue::serve() {
  while (const std::optional<Ranks::Message> message = ranks_.poll()) answer(*message);
  for (std::optional<std::size_t> next; has_news_ && !idle_.empty() && (next = take()); idle_.pop_back())
    ranks_.send(idle_.back(), to_json(result_, {result_.trials[*next]}, ""));
  has_news_ = false;
}

}  // namespace shohin
