#include "shohin/train/run_folder.h"

#include <fstream>

#include "shohin/core/error.h"
#include "shohin/model/model_file.h"

namespace shohin {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kDefaultParent = "runs";
constexpr std::string_view kSettingsFile = "settings.toml";
constexpr std::string_view kMetricsFile = "metrics.csv";

void check_unused(const fs::path& path) {
  std::error_code error;
  if (fs::exists(path, error) && !(fs::is_directory(path, error) && fs::is_empty(path, error))) {
    throw InputError("{} exists, and a run never overwrites anything; give --out a new or empty folder", path.string());
  }
}

}  // namespace

void RunFolder::check_place(const fs::path& path, const fs::path& data) {
  check_unused(path);
  const fs::path place = path.empty() ? kDefaultParent : path;
  std::error_code error;
  for (fs::path above = fs::weakly_canonical(fs::absolute(place), error); above.has_relative_path();
       above = above.parent_path()) {
    if (fs::equivalent(above, data, error))
      throw InputError("{} lies inside the dataset; give --out a folder elsewhere", place.string());
  }
}

RunFolder::RunFolder(fs::path path, std::string_view settings) : path_(std::move(path)) {
  std::error_code error;
  if (path_.empty()) {
    // Creating the folder is what claims it, so runs that start together get one each.
    for (int number = 1; path_.empty() || (!fs::create_directories(path_, error) && !error); ++number) {
      path_ = fs::path(kDefaultParent) / std::to_string(number);
    }
  } else {
    check_unused(path_);
    fs::create_directories(path_, error);
  }
  if (error) throw InputError("cannot create {}: {}; give --out another folder", path_.string(), error.message());
  write_file_atomically(path_ / kSettingsFile, settings);
  append_metrics("epoch,seconds,learning_rate,loss,val_accuracy");
}

RunFolder::~RunFolder() {
  if (recorded_) return;
  std::error_code ignored;
  for (const std::string_view file : {kSettingsFile, kMetricsFile}) fs::remove(path_ / file, ignored);
}

void RunFolder::append_metrics(std::string_view line) const {
  const fs::path path = path_ / kMetricsFile;
  if (!(std::ofstream(path, std::ios::app) << line << '\n' << std::flush))
    throw InputError("cannot write {}", path.string());
}

void RunFolder::record(const Progress& p, const std::optional<Scores>& val) {
  recorded_ = true;
  append_metrics(fmt::format("{},{:.2f},{:.6g},{:.6g},{}", p.epoch, p.seconds, p.rate, p.loss,
                             val ? fmt::format("{:.6g}", val->all.share()) : ""));
}

void RunFolder::save(const Model& model) const { save_model(model, model_path()); }

}  // namespace shohin
