// What a command's MODEL argument names: a network of the zoo, a model file or a run folder.
#pragma once

#include <filesystem>

#include "shohin/model/model.h"
#include "shohin/nn/zoo.h"

namespace shohin {

struct ModelSource {
  std::optional<ZooNetwork> zoo;
  std::filesystem::path file;  // If it is not in the zoo.

  /// Throws an InputError if it is none of the three.
  explicit ModelSource(const std::string& name);

  /// Throws an InputError for a zoo name, which has no trained weights.
  Model load_trained() const;
};

}  // namespace shohin
