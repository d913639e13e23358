#include "shohin/train/run_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>

#include "shohin/core/error.h"
#include "shohin/datasets/depiction.h"
#include "shohin/report/csv.h"
#include "shohin/train/scores.h"

namespace shohin {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kDefaultParent = "runs";

std::string cell(float value) { return is_known(value) ? fmt::format("{:.6g}", value) : ""; }

std::string metrics_table(const std::vector<EpochRecord>& epochs, const std::vector<Task>& tasks) {
  const bool several = tasks.size() > 1;
  std::vector<std::string> cells{"epoch", "seconds", "learning_rate", "loss"};
  for (const Task& task : tasks)
    cells.push_back(fmt::format("val_{}{}", several ? task.name + '_' : "", main_metric(task)));
  const std::vector<std::string> losses = loss_names(tasks);
  for (std::size_t i = 0; losses.size() > 1 && i < losses.size(); ++i) cells.push_back("loss_" + losses[i]);
  cells.emplace_back("data_wait");
  std::string text = csv_row(cells);
  for (Index number = 1; const EpochRecord& epoch : epochs) {
    cells = {std::to_string(number++), fmt::format("{:.2f}", epoch.seconds), cell(epoch.rate), cell(epoch.loss())};
    std::ranges::transform(epoch.val, std::back_inserter(cells), cell);
    if (losses.size() > 1) std::ranges::transform(epoch.losses, std::back_inserter(cells), cell);
    cells.push_back(fmt::format("{:.4f}", epoch.data_wait));
    text += csv_row(cells);
  }
  return text;
}

}  // namespace

void RunFolder::check_place(const fs::path& path, const fs::path& data) {
  require_new_or_empty(path, "--out");
  require_outside(path.empty() ? kDefaultParent : path, data, "--out");
}

RunFolder::RunFolder(fs::path path, std::string_view settings)
    : path_(create_folder(std::move(path), kDefaultParent)), is_new_(true) {
  claim();
  write_file_atomically(path_ / kSettingsFile, settings);
}

RunFolder::RunFolder(fs::path path) : path_(std::move(path)), is_new_(false) {
  // The checkpoint is written before the model, so a model without one is all that is left of its run.
  if (!has(kCheckpointFile) && has(kModelFile) && !has(kModelsFolder)) {
    throw InputError("{} has no {}; to train its model further, give it as --model", path_.string(), kCheckpointFile);
  }
  claim();
}

RunFolder::~RunFolder() {
  if (std::error_code ignored; is_new_ && !has(kCheckpointFile) && !has(kSearchFolder) && !has(kModelsFolder)) {
    for (const std::string_view file : {kSettingsFile, kSplitsFile, kPruningFile}) fs::remove(path_ / file, ignored);
  }
  close(lock_);
}

/// The system lets go of the lock however the process ends. A file system that has no locks goes without.
void RunFolder::claim() {
  lock_ = open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (flock(lock_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    close(lock_);
    throw InputError("{} belongs to a run that is still going", path_.string());
  }
  for (const fs::directory_entry& entry : fs::directory_iterator(path_)) {
    if (is_partial(entry)) fs::remove(entry);
  }
}

bool RunFolder::has(std::string_view file) const {
  std::error_code error;
  return fs::exists(path_ / file, error);
}

void RunFolder::write_splits(const Dataset& dataset) const {
  std::vector<std::string> cells{"image", "split"};
  for (const Task& task : dataset.tasks) cells.push_back(task.name);
  std::string text = csv_row(cells);
  for (const Split split : {kTrain, kVal, kTest}) {
    for (const Sample& sample : dataset.splits[split]) {
      cells = {sample.file, kSplitNames.at(split)};
      for (std::size_t t = 0; const Task& task : dataset.tasks) {
        cells.push_back(task.has_boxes()  ? std::to_string(sample.boxes.size())
                        : task.is_dense() ? sample.maps[t].path
                                          : label_text(task, sample.labels[t]));
        ++t;
      }
      text += csv_row(cells);
    }
  }
  write_file_atomically(path_ / kSplitsFile, text);
}

void RunFolder::save(const RunState& state, const std::vector<Task>& tasks) const {
  save_checkpoint(state, path_ / kCheckpointFile);
  write_file_atomically(path_ / kMetricsFile, metrics_table(state.epochs, tasks));
}

}  // namespace shohin
