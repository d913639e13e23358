// All that a run needs to go on exactly where it stopped, and the checkpoint file that holds it.
#pragma once

#include <limits>
#include <numeric>

#include "shohin/core/parameter.h"
#include "shohin/model/file.h"
#include "shohin/model/task.h"

namespace shohin {

/// The values of some parameters at one moment.
using Snapshot = std::vector<std::vector<float>>;

Snapshot snapshot_of(const Parameters&);
/// Throws an InputError if the snapshot is of other parameters.
void restore(const Parameters&, Snapshot);

/// The terms that a run logs: one for each task, and three for a detection.
std::vector<std::string> loss_names(const std::vector<Task>&);

struct EpochRecord {
  float seconds = 0;  // Of the run so far.
  float rate = 0;
  float data_wait = 0;        // The share of the steps' time so far that went on getting their batches.
  std::vector<float> losses;  // The mean of each of `loss_names`.
  std::vector<float> val;     // Each task's main metric, or NaN.

  float loss() const { return std::accumulate(losses.begin(), losses.end(), 0.0F); }
};

/// The order of the images and their augmentation follow from the seed and `steps`, so no generator's state is here.
struct RunState {
  std::uint64_t data = 0;  // The digest of the images and labels.
  Index steps = 0;
  double fraction = 0;  // Of the run.
  double seconds = 0, step_seconds = 0, waiting_seconds = 0;
  std::vector<float> epoch_losses;  // Each loss's sum over the epoch so far.
  std::vector<EpochRecord> epochs;
  double best_merit = std::numeric_limits<double>::lowest();
  Snapshot kept;     // The network's parameters that the run would end with now. Empty before the first validation.
  Snapshot present;  // The training step's state.
};

/// Writes atomically.
void save_checkpoint(const RunState&, const std::filesystem::path&);
RunState load_checkpoint(const std::filesystem::path&);

}  // namespace shohin
