// A model as one safetensors file. docs/model-file.md describes the format.
#pragma once

#include "shohin/model/file.h"
#include "shohin/model/model.h"

namespace shohin {

inline constexpr int kModelFormatVersion = 1;
inline constexpr std::size_t kLargestModelFile = std::size_t{4} << 30;

/// The file was written by a newer Shohin.
class VersionError : public InputError {
 public:
  using InputError::InputError;
};

enum class Weights : std::uint8_t {
  copied,
  borrowed,  // Read where they lie, so the bytes must outlast the model's parameters. They get no masks.
};

/// Throws a VersionError on a name that is none of Task::kKindNames.
Task::Kind task_kind_named(std::string_view);

Bytes encode(const Model&);
Model decode_model(std::span<const std::uint8_t>, Weights = Weights::copied,
                   std::size_t memory_limit = kLargestModelFile);

/// Writes atomically.
void save_model(const Model&, const std::filesystem::path&);
/// Throws an InputError that names the file and what is wrong with it.
Model load_model(const std::filesystem::path&);

}  // namespace shohin
