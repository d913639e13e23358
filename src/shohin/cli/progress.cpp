#include "shohin/cli/progress.h"

#include <unistd.h>

#include <cmath>

#include "shohin/cli/output.h"

namespace shohin::cli {
namespace {

std::string clock_time(double seconds) {
  const Index whole = std::lround(seconds);
  return whole < 3600 ? fmt::format("{}:{:02}", whole / 60, whole % 60)
                      : fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

std::string status(const Progress& p) {
  return fmt::format("{:3.0f}%  loss {:.3f}  {} images/s  {} left", 100 * p.fraction, p.loss,
                     grouped(std::lround(p.images_per_second)), clock_time(p.seconds * (1 - p.fraction) / p.fraction));
}

}  // namespace

ProgressDisplay::ProgressDisplay() : terminal_(isatty(STDERR_FILENO) != 0) {}

ProgressDisplay::~ProgressDisplay() { erase_bar(); }

void ProgressDisplay::erase_bar() const {
  if (terminal_) std::fputs("\r\033[K", stderr);
}

void ProgressDisplay::on_step(const Progress& progress) {
  if (since_shown_.seconds() < (terminal_ ? 0.1 : 30)) return;
  since_shown_ = {};
  if (!terminal_) return fmt::print(stderr, "{}\n", status(progress));
  constexpr int kWidth = 20;
  fmt::print(stderr, "\r[{:{}}] {}\033[K", std::string(std::lround(progress.fraction * kWidth), '#'), kWidth,
             status(progress));
}

void ProgressDisplay::on_epoch(const Progress& progress, const std::optional<Scores>& val, bool /*kept*/) {
  // Small sets have hundreds of epochs a minute. metrics.csv has them all.
  if (progress.epoch > 1 && progress.fraction < 1 && since_epoch_line_.seconds() < 2) return;
  since_epoch_line_ = {};
  if (!terminal_) since_shown_ = {};
  erase_bar();
  fmt::print(stderr, "epoch {:<4}{}{}\n", progress.epoch, status(progress),
             val ? fmt::format("  val {:.1f}%", 100 * val->all.share()) : "");
}

}  // namespace shohin::cli
