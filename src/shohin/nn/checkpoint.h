// Pretrained weights for a network of the zoo: timm's safetensors, or a Shohin model's.
#pragma once

#include <optional>

#include "shohin/core/graph.h"
#include "shohin/model/preprocessing.h"
#include "shohin/model/safetensors.h"

namespace shohin {

class Checkpoint {
 public:
  /// Also reads timm's config.json, if one lies beside the file.
  explicit Checkpoint(std::filesystem::path file);

  /// The zoo name that the weights seem to belong to. Throws an InputError if there is none.
  std::string architecture() const;
  /// As in pretraining. The normalisation is empty if no file says it.
  const Preprocessing& preprocessing() const { return preprocessing_; }

  /// Fills every parameter but the head's. Throws an InputError that names the tensors that are missing, have
  /// another shape, or are left over.
  void load_into(const Graph& network) const;

 private:
  void read_timm_config();

  std::filesystem::path file_;
  std::map<std::string, Safetensors::Entry> tensors_;  // By the zoo's names.
  std::map<std::string, std::string> file_names_;      // What the file calls them, where that differs.
  std::string architecture_;
  Preprocessing preprocessing_{.size = {224, 224}};
};

}  // namespace shohin
