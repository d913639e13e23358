// Whether a short plan should run on its team or on the calling thread alone.
//
// That depends on how far apart the cores are and on whether the others have gone to sleep between runs, which no model
// knows and which change. Both ways run the same tasks and give the same bits, so the clock can decide.
#pragma once

#include <algorithm>
#include <limits>

namespace shohin {

class TeamChoice {
 public:
  bool alone() const { return alone_; }

  /// Takes the time of a run that went the way of `alone`.
  void record(double seconds) {
    best_ = std::min(best_, seconds);
    if (++runs_ % kRunsInTurn != 0) return;
    (alone_ ? alone_seconds_ : team_seconds_) = best_;
    (alone_ ? team_seconds_ : alone_seconds_) *= kForgetting;
    best_ = kNever;
    alone_ = alone_seconds_ < team_seconds_ && team_seconds_ < kLongRun;
  }

 private:
  static constexpr double kNever = std::numeric_limits<double>::infinity();
  static constexpr int kRunsInTurn = 4;        // The first ones after a change find the caches cold.
  static constexpr double kForgetting = 0.998;  // So the slower way gets another turn, at under 0.3% of the time.
  static constexpr double kLongRun = 5e-3;     // Seconds. It gains from any team.

  bool alone_ = false;
  unsigned runs_ = 0;
  double best_ = kNever;
  double team_seconds_ = 0, alone_seconds_ = 0;
};

}  // namespace shohin
