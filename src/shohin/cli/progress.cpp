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

std::string summary(const Scores& val) {
  constexpr std::size_t kMostShown = 4;
  std::string text = "  val";
  for (const TaskScore& score : std::span(val.tasks).first(std::min(kMostShown, val.tasks.size()))) {
    if (score.verdicts().empty()) continue;
    if (val.tasks.size() > 1) text += ' ' + printable(score.task().name);
    text += ' ' + score.main().to_string();
  }
  return text;
}

/// A terminal or a pipe that has gone must not end the run, as fmt::print's exception would.
void show(const std::string& text) { std::fputs(text.c_str(), stderr); }

}  // namespace

ProgressDisplay::ProgressDisplay(Epochs epochs) : epochs_(epochs), terminal_(isatty(STDERR_FILENO) != 0) {}

ProgressDisplay::~ProgressDisplay() { erase_bar(); }

void ProgressDisplay::erase_bar() const {
  if (terminal_) std::fputs("\r\033[K", stderr);
}

void ProgressDisplay::on_step(const Progress& progress) {
  if (since_shown_.seconds() < (terminal_ ? 0.1 : 30)) return;
  since_shown_ = {};
  if (!terminal_) return show(status(progress) + '\n');
  constexpr int kWidth = 20;
  show(fmt::format("\r[{:{}}] {}\033[K", std::string(std::lround(progress.fraction * kWidth), '#'), kWidth,
                   status(progress)));
}

void ProgressDisplay::on_epoch(const Progress& progress, const std::optional<Scores>& val, bool /*kept*/) {
  if (epochs_ == Epochs::hidden) return;
  // Small sets have hundreds of epochs a minute. metrics.csv has them all.
  if (progress.epoch > 1 && progress.fraction < 1 && since_epoch_line_.seconds() < 2) return;
  since_epoch_line_ = {};
  if (!terminal_) since_shown_ = {};
  erase_bar();
  show(fmt::format("epoch {:<4}{}{}\n", progress.epoch, status(progress), val ? summary(*val) : ""));
}

void ProgressDisplay::on_stage(const std::string& what) {
  erase_bar();
  show(printable(what) + '\n');
}

}  // namespace shohin::cli
