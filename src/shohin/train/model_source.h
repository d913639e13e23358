// What a command's MODEL argument names: a network of the zoo, a model file, a run folder or an ONNX file.
#pragma once

#include <filesystem>

#include "shohin/core/device.h"
#include "shohin/model/model.h"
#include "shohin/nn/zoo.h"

namespace shohin {

/// What the user says about a model. Whatever is given wins over the file.
struct ModelSettings {
  std::optional<ImageSize> size;
  std::optional<Index> classes;  // Of a zoo network.
  Normalisation normalisation;   // One value stands for all channels.
  std::vector<std::string> class_names;
};

struct ModelSource {
  std::string name;
  std::optional<ZooNetwork> zoo;
  std::filesystem::path file;  // If it is not in the zoo.

  /// Throws an InputError if it is none of the four.
  explicit ModelSource(std::string given);

  bool is_onnx() const;
  /// What names it from any working directory.
  std::string absolute_name() const;

  /// A zoo network gets new weights. The normalisation is the file's own, and empty if it has none.
  Model open(const ModelSettings& = {}) const;
  /// Ready to run. A zoo network's batch norms get the statistics of noise, without which its activations would fade
  /// to nothing.
  Model load(const ModelSettings&, const DevicePtr&) const;
  /// Ready to run, in the form that does so fastest. Throws an InputError for a zoo name, which has no trained weights.
  Model load_trained(const ModelSettings& = {}) const;
};

/// Throws an InputError that names the file.
Genotype read_genotype(const std::string& file);
/// A built-in one's name, or a file's absolute path.
std::string absolute_genotype(const std::string&);

/// Gives `preprocessing` the values that `given` has. Throws an InputError, in the name of `source`, if it is
/// then still without a mean or a std.
void complete_normalisation(Preprocessing& preprocessing, const Normalisation& given, std::string_view source);

}  // namespace shohin
