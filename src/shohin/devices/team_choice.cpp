#include "shohin/devices/team_choice.h"

#include <algorithm>
#include <cmath>

namespace shohin {

void TeamChoice::record(double seconds, double working) {
  constexpr double kClearlySlower = 1.25;
  constexpr double kLeastDoubt = 0.002;
  constexpr double kShortRun = 0.002;
  constexpr double kLongRun = 0.05;  // Seconds on one thread. It gains from any team, and a trial would be felt.

  // On a busy machine nearly all of a team's time goes to gathering its threads, and that needs no trial to see.
  const double at_most = working * threads_;
  if (!alone_) alone_seconds_ = std::min(alone_seconds_, at_most);

  double& own = alone_ ? alone_seconds_ : team_seconds_;
  double& other = alone_ ? team_seconds_ : alone_seconds_;
  std::size_t place = runs_++;
  for (; place > 0 && turn_.at(place - 1) > seconds; --place) turn_.at(place) = turn_.at(place - 1);
  turn_.at(place) = seconds;
  // The first run of a turn may find the caches cold.
  const bool gives_up = runs_ > 1 && turn_[0] > kClearlySlower * other;
  if (runs_ < turn_.size() && !gives_up) return;

  const double median = turn_.at((runs_ - 1) / 2);
  if (alone_ != prefers_alone_) {  // It was a trial.
    const bool wins = median < other;
    doubt_ = wins ? kFirstDoubt : std::max(kLeastDoubt, doubt_ / 4);
    if (wins) prefers_alone_ = alone_;
  }
  // A stall must not leave the other cores idle for minutes, so long turns alone count as several.
  other *= std::pow(1 - doubt_, alone_ ? std::max(1.0, median / kShortRun) : 1);
  own = median;
  runs_ = 0;
  alone_ = alone_seconds_ < team_seconds_ && (alone_ || at_most < kLongRun);
}

}  // namespace shohin
