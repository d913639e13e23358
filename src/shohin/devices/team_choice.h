// Whether a short plan should run on its team or on the calling thread alone.
//
// That depends on how far apart the cores are, on what else they run, and on whether they have gone to sleep between
// runs. No model knows that, and it changes. Both ways run the same tasks and give the same bits, so the clock decides.
#pragma once

#include <array>
#include <cstddef>
#include <limits>

namespace shohin {

class TeamChoice {
 public:
  explicit TeamChoice(int threads) : threads_(threads) {}

  bool alone() const { return alone_; }
  /// Takes the time of a run that went the way of `alone`, and how much of it the caller was at work in the team.
  void record(double seconds, double working);

 private:
  static constexpr double kFirstDoubt = 0.125;

  int threads_;
  bool alone_ = false;
  bool prefers_alone_ = false;
  /// The share by which each turn lowers the other way's time, until that is tried again.
  /// A lost trial lessens it, and a won trial restores it.
  double doubt_ = kFirstDoubt;
  std::array<double, 5> turn_{};  // The latest times, in order of size.
  std::size_t runs_ = 0;
  double team_seconds_ = 0;
  double alone_seconds_ = std::numeric_limits<double>::infinity();
};

}  // namespace shohin
