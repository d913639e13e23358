// Hands a search's trials to whichever rank is free. The first rank keeps the list, and answers the others between two
// steps of its own training, so none waits for another's trial to end.
#pragma once

#include <set>

#include "shohin/nas/cells/trial.h"
#include "shohin/nas/workshop.h"

namespace shohin {

class TrialQueue {
 public:
  /// Adds the next trial to the result, if there is one. It may have ended already.
  using Begin = std::function<bool(CellResult&)>;
  /// Calls `between_steps` as it goes.
  using Train = std::function<void(CellTrial&, const std::function<void()>& between_steps)>;

  /// Both must outlive it. Trials that are under way in the result go on first.
  TrialQueue(CellResult& result, Workshop& workshop, Begin begin)
      : result_(result), workshop_(workshop), ranks_(workshop.session().ranks()), begin_(std::move(begin)) {}

  /// Every rank calls it. Only the first one's result gets the trials, and is kept up to date in the run's folder.
  void run(const Train&);

 private:
  void follow(const Train&) const;
  /// A position in the result.
  std::optional<std::size_t> take();
  void record(const CellTrial&);
  void answer(const Ranks::Message&);
  void serve();

  CellResult& result_;
  Workshop& workshop_;
  const Ranks& ranks_;
  Begin begin_;
  std::set<std::size_t> taken_;
  std::vector<int> idle_;
  bool has_news_ = false;  // Without any, there is no more for the idle to do than last time.
};

}  // namespace shohin
