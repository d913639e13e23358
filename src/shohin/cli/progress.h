// Shows a run on standard error: a bar on a terminal, plain lines otherwise.
#pragma once

#include "shohin/nas/workshop.h"

namespace shohin::cli {

class ProgressDisplay final : public SearchObserver {
 public:
  enum class Epochs : std::uint8_t { shown, hidden };

  explicit ProgressDisplay(Epochs = Epochs::shown);
  ProgressDisplay(const ProgressDisplay&) = delete;
  ProgressDisplay& operator=(const ProgressDisplay&) = delete;
  ~ProgressDisplay() override;

  void on_step(const Progress&) override;
  void on_epoch(const Progress&, const std::optional<Scores>& val, bool kept) override;
  void on_stage(const std::string& what) override;

 private:
  void erase_bar() const;

  Epochs epochs_;
  bool terminal_;
  Stopwatch since_shown_, since_epoch_line_;
};

}  // namespace shohin::cli
