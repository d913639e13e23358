#include "shohin/train/model_source.h"

#include "shohin/core/error.h"
#include "shohin/model/model_file.h"
#include "shohin/train/run_folder.h"

namespace shohin {

ModelSource::ModelSource(const std::string& name) {
  // A run folder may well be called "resnet9". It is meant only if it holds a model.
  std::error_code error;
  const bool is_folder = std::filesystem::is_directory(name, error);
  file = is_folder ? std::filesystem::path(name) / RunFolder::kModelFile : std::filesystem::path(name);
  const bool exists = std::filesystem::exists(file, error);
  if (!exists) zoo = find_in_zoo(name);
  if (exists || zoo) return;
  if (is_folder) throw InputError("{} is not a run folder: it has no {}", name, RunFolder::kModelFile);
  throw InputError("'{}' is no file, no run folder and none of {}", name, kZooNames);
}

Model ModelSource::load_trained() const {
  if (zoo)
    throw InputError("a zoo name is an untrained network; give a model file or a run folder from `shohin train`");
  return load_model(file);
}

}  // namespace shohin
