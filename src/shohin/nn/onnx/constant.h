// A tensor whose values are known while a file is read: a weight, or a size that the graph computes with.
#pragma once

#include <algorithm>
#include <cmath>
#include <memory>

#include "shohin/core/shape.h"

namespace shohin::onnx {

enum class Type : std::uint8_t {
  real,   // float32.
  whole,  // int32, int64 or bool.
  other,  // Its values are not read.
};

/// Unlike a Tensor it may be empty.
struct Constant {
  Type type = Type::real;
  Shape shape;
  std::vector<float> reals;
  std::vector<Index> wholes;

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
