// A tensor whose values are known while a file is read: a weight, or a size that the graph computes with.
#pragma once

#include <algorithm>
#include <cmath>
#include <memory>

#include "shohin/core/shape.h"

namespace shohin::onnx {

enum class Type : std::uint8_t {
  real,   // float32.
  whole,  // int8, uint8, int32, int64 or bool.
  other,  // Its values are not read.
};

enum class Width : std::uint8_t { wide, int8, uint8 };

/// Unlike a Tensor it may be empty.
struct Constant {
  Type type = Type::real;
  Shape shape;
  std::vector<float> reals;
  std::vector<Index> wholes;
  Width width = Width::wide;  // Of whole numbers in a file.

  Index size() const { return elements(shape); }
  double operator[](Index i) const { return type == Type::real ? double{reals[i]} : static_cast<double>(wholes[i]); }

  /// Whole numbers saturate: files write "to the end" as the largest int64.
  void push_back(double value) {
    constexpr double kLargest = 0x1p53;
    if (type == Type::real) return reals.push_back(static_cast<float>(value));
    wholes.push_back(std::isnan(value) ? 0 : static_cast<Index>(std::clamp(value, -kLargest, kLargest)));
  }
};

using ConstantPtr = std::shared_ptr<const Constant>;

/// The number of elements of a constant's shape. Throws an InputError if a size is negative or they are too many.
Index checked_size(const Shape&);

}  // namespace shohin::onnx
