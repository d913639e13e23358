// The folder that a run writes: model.safetensors, settings.toml and metrics.csv.
#pragma once

#include <filesystem>

#include "shohin/train/trainer.h"

namespace shohin {

class RunFolder {
 public:
  static constexpr std::string_view kModelFile = "model.safetensors";

  /// Throws an InputError unless a run on `data` may go into `path`, as the constructor takes it.
  /// A new run never overwrites an old one, and never writes into its dataset.
  static void check_place(const std::filesystem::path& path, const std::filesystem::path& data);

  /// Creates `path` or, if that is empty, the first free one of runs/1, runs/2 and so on.
  RunFolder(std::filesystem::path path, std::string_view settings);
  RunFolder(const RunFolder&) = delete;
  RunFolder& operator=(const RunFolder&) = delete;
  /// A run that failed before its first epoch ended takes its two files with it, so that it can be tried again.
  ~RunFolder();

  std::filesystem::path model_path() const { return path_ / kModelFile; }

  void record(const Progress&, const std::optional<Scores>& val);
  void save(const Model&) const;

 private:
  void append_metrics(std::string_view line) const;

  std::filesystem::path path_;
  bool recorded_ = false;
};

}  // namespace shohin
