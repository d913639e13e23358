// Where a search trains its candidates: through the one trainer, on a session's images, and never twice.
//
// Each training has a name and a checkpoint. So a resumed search simply starts again, and gets back at once all that it
// had finished.
#pragma once

#include "shohin/train/energy.h"
#include "shohin/train/session.h"

namespace shohin {

/// The user asked a search to stop, and it has saved its work.
struct SearchStopped {};

class SearchObserver : public Observer {
 public:
  /// A line for people.
  virtual void on_stage(const std::string& /*what*/) {}
};

/// What a search took, over all of its sittings.
struct SearchCost {
  double seconds = 0;
  Energy energy;
};

class Workshop {
 public:
  /// All but the options must outlive it.
  Workshop(const Session&, const RunFolder&, SearchObserver&, std::function<bool()> should_stop, const EnergyOptions&);

  const Session& session() const { return session_; }
  const RunFolder& folder() const { return folder_; }
  void announce(const std::string& what) const { observer_.on_stage(what); }

  /// Trains a model for some of the session's tasks, which may repeat. `name` must suit a file. Throws SearchStopped.
  /// A time limit leaves room to score this many images. Returns the seconds that it took, in all sittings.
  /// The recipe's ranks train it together.
  double train(
      const std::string& name, const Model&, const Recipe&, Index images_to_score = 0,
      const std::function<void()>& between_steps = [] {});
  /// Its scores on `val`.
  Scores validate(const Model&) const;

  /// A resumed search gets the answer that it got before, though that came from a stopwatch. All ranks ask, and
  /// the first decides.
  bool decide_once(const std::string& question, const std::function<bool()>& decide);
  bool should_stop() const { return should_stop_(); }
  /// Deletes a training's checkpoint, once the search has saved what it needs of it.
  void forget(const std::string& name) const { std::filesystem::remove(checkpoint_of(name)); }

  /// Until now, or only of earlier sittings.
  SearchCost cost() const;
  const SearchCost& earlier_cost() const { return earlier_; }
  /// Notes the cost, and deletes the checkpoints. The search must have saved its result.
  SearchCost finish() const;

 private:
  std::filesystem::path place() const { return folder_ / RunFolder::kSearchFolder; }
  std::filesystem::path checkpoint_of(const std::string& name) const { return place() / (name + ".safetensors"); }
  bool recall_or_decide(const std::string& question, const std::function<bool()>& decide) const;
  SearchCost save_cost() const;

  const Session& session_;
  const RunFolder& folder_;
  SearchObserver& observer_;
  std::function<bool()> should_stop_;
  Stopwatch clock_;
  EnergyMeter meter_;
  SearchCost earlier_;
};

}  // namespace shohin
