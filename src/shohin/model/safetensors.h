// The safetensors container: named tensors, and metadata that maps text to text.
#pragma once

#include <map>

#include "shohin/core/shape.h"
#include "shohin/model/file.h"

namespace shohin {

struct Safetensors {
  struct Entry {
    Shape shape;
    std::vector<float> values;  // Row-major.
    bool as_bytes = false;      // Stored as U8 instead of F32.
  };

  std::map<std::string, Entry> tensors;
  std::map<std::string, std::string> metadata;
};

Bytes encode(const Safetensors&);

/// Tensors of 16, 32 or 64-bit floats, of integers and of booleans all become floats.
/// Throws an InputError on anything malformed, and never allocates out of proportion to the bytes.
Safetensors decode_safetensors(std::span<const std::uint8_t>);

}  // namespace shohin
