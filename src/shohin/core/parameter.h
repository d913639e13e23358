// Tensors that hold values between runs: weights, running statistics and constants.
#pragma once

#include <optional>

#include "shohin/core/storage.h"
#include "shohin/core/tensor.h"

namespace shohin {

class Parameter : public Tensor {
 public:
  enum class Kind : std::uint8_t {
    weight,  // Learnt from gradients.
    state,   // Changed by effects: running statistics, an optimiser's moments.
    constant,
  };

  /// `values` are row-major.
  Parameter(std::string name, Shape, std::vector<float> values, Kind = Kind::weight);
  static Parameter filled(std::string name, const Shape&, float value, Kind = Kind::weight);
  /// Copies nothing, so `values` must last until the parameter is written or discarded.
  static Parameter borrowing(std::string name, const Shape&, std::span<const float> values, Kind = Kind::weight);
  /// The parameter that `tensor` is, if it is one.
  static std::optional<Parameter> from(const Tensor& tensor);

  const std::string& name() const { return node().name; }
  Kind kind() const;

  std::vector<float> read() const;
  /// Masked elements stay zero.
  void write(std::vector<float> values) const;
  /// Frees the values and the mask. Reading them afterwards throws.
  void discard() const;

  // An optimiser looks at the two settings below when it records its step. A plan that was compiled before
  // one of them was first changed refuses to run. Replacing a mask needs no new plan.

  /// A frozen weight gets no gradient. Batch norm with frozen statistics uses them in training too.
  void set_frozen(bool) const;
  bool frozen() const;
  bool trainable() const { return kind() == Kind::weight && !frozen(); }

  /// Zeroes the weights whose mask is zero, and keeps them there through training.
  void set_mask(std::vector<float> mask) const;
  std::optional<Parameter> mask() const;

 private:
  explicit Parameter(const Tensor& leaf) : Tensor(leaf) {}
  void check_size(std::span<const float>) const;
};

using Parameters = std::vector<Parameter>;

struct Variable {
  Parameter::Kind kind;
  Storage storage;
  bool frozen = false;
  std::optional<Parameter> mask;
};

Tensor constant(Shape, std::vector<float> values);
Tensor scalar(float value);

}  // namespace shohin
