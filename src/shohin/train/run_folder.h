// The folder that a run writes. Each file is replaced whole, so a crash or a full disk loses nothing already saved.
#pragma once

#include <filesystem>
#include <optional>

#include "shohin/datasets/dataset.h"
#include "shohin/model/model.h"
#include "shohin/train/output_places.h"
#include "shohin/train/run_state.h"

namespace shohin {

class RunFolder {
 public:
  static constexpr std::string_view kModelFile = "model.safetensors";
  static constexpr std::string_view kCheckpointFile = "checkpoint.safetensors";
  static constexpr std::string_view kSettingsFile = "settings.toml";
  static constexpr std::string_view kSplitsFile = "splits.csv";
  static constexpr std::string_view kMetricsFile = "metrics.csv";
  static constexpr std::string_view kScoresFile = "scores.json";
  static constexpr std::string_view kReportFile = "report.html";
  static constexpr std::string_view kTrialsFile = "trials.csv";
  static constexpr std::string_view kPruningFile = "pruning.json";
  static constexpr std::string_view kSearchFolder = "search";
  static constexpr std::string_view kModelsFolder = "models";  // Of a search that ends with many.

  /// Throws an InputError unless a run on `data` may go into `path`, as the constructor takes it.
  /// A new run never overwrites an old one, and never writes into its dataset.
  static void check_place(const std::filesystem::path& path, const std::filesystem::path& data);

  /// For a new run. Creates `path` or, if that is empty, the first free one of runs/1, runs/2 and so on.
  RunFolder(std::filesystem::path path, std::string_view settings);
  /// To resume the run in it. Throws an InputError if there is none, or if it is still running.
  explicit RunFolder(std::filesystem::path path);
  /// One that another rank has opened. It claims nothing, and tidies nothing.
  struct Guest {};
  RunFolder(std::filesystem::path path, Guest /*unused*/) : path_(std::move(path)), is_new_(false) {}
  RunFolder(const RunFolder&) = delete;
  RunFolder& operator=(const RunFolder&) = delete;
  /// A new run that failed before its first checkpoint takes its files with it, so that it can be tried again.
  ~RunFolder();

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(std::string_view file) const { return path_ / file; }
  bool has(std::string_view file) const;

  void write_splits(const Dataset&) const;
  /// Writes the checkpoint and the metrics.
  void save(const RunState&, const std::vector<Task>&) const;

 private:
  void claim();

  std::filesystem::path path_;
  bool is_new_;
  int lock_ = -1;
};

}  // namespace shohin
