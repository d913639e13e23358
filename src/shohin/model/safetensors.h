// The safetensors container: named tensors, and metadata that maps text to text.
#pragma once

#include <map>

#include "shohin/core/shape.h"
#include "shohin/model/file.h"

namespace shohin {

struct Safetensors {
  enum class Type : std::uint8_t { f32, u8, i8 };  // That an entry is written as.

  struct Entry {
    Shape shape;
    std::vector<float> values;  // Row-major.
    Type type = Type::f32;
    std::span<const float> borrowed;  // In place of `values`, where the reader was asked to borrow.

    std::span<const float> floats() const { return borrowed.empty() ? values : borrowed; }
  };
  using Metadata = std::map<std::string, std::string>;

  std::map<std::string, Entry> tensors;
  Metadata metadata;
};

struct SafetensorsOptions {
  /// Tensors that are stored as aligned F32 are not copied, and the bytes must outlast them.
  bool borrow = false;
  /// May refuse the file, by throwing, before any tensor is looked at.
  void (*check_metadata)(const Safetensors::Metadata&) = nullptr;
};

Bytes encode(const Safetensors&);

/// Tensors of 16, 32 or 64-bit floats, of integers and of booleans all become floats.
/// Throws an InputError on anything malformed, and never allocates out of proportion to the bytes.
Safetensors decode_safetensors(std::span<const std::uint8_t>, const SafetensorsOptions& = {});

}  // namespace shohin
