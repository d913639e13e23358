// What an op tells the engine: its shapes, its gradient, its cost, how it fuses and which kernels run it.
#pragma once

#include <map>
#include <optional>
#include <string_view>

#include "shohin/core/tensor.h"

namespace shohin {

class Device;
class Launch;
struct Step;

/// An op's settings as a model file stores them.
using Attributes = std::map<std::string, std::vector<double>, std::less<>>;

enum class Mode : std::uint8_t { inference, training };

struct CompileOptions {
  Mode mode = Mode::inference;
  std::uint64_t seed = 0;           // Of dropout.
  bool restart_statistics = false;  // In training, batch norm's running statistics become the batch's own.
  bool fuse = true;                 // False stores every intermediate value, to check or measure fusion.
  bool zeros_are_final = false;     // No weight that is zero now will change, so kernels may leave it out.
  bool overlap = true;              // False runs one step at a time, so that a profile times each alone.
};

/// A set of input positions, one bit each.
using InputSet = std::uint32_t;
inline constexpr InputSet kAllInputs = ~InputSet{0};
constexpr bool contains(InputSet set, std::size_t i) { return set == kAllInputs || (i < 32 && (set >> i & 1) != 0); }

/// How `compile` may fuse and place a primitive op.
struct Traits {
  enum class Role : std::uint8_t {
    kernel,     // Needs a step of its own.
    pointwise,  // One or two inputs. One of two may be a scalar or have one value per channel.
    affine,     // Inputs x, scale and shift, the last two per channel and optional.
    reduction,  // One or two inputs of one shape. Its outputs have one value per channel.
    view,       // A contiguous part of its input's memory.
    concat,     // Its inputs, one after the other in memory.
    effect,     // Writes to parameters, after all else has run. Its output has no value.
  };

  Role role = Role::kernel;
  InputSet chained = 0;       // Inputs that it can compute as it reads them.
  InputSet overwritable = 0;  // Inputs whose memory its first output may take.
  InputSet written = 0;       // Parameters that an effect changes.
  InputSet byte_inputs = 0;
  bool has_epilogue = false;  // It can take its first output through a chain.
  bool swappable = false;     // A chain may run through either input.
  bool is_sum = false;
  Index view_offset = 0;
};

/// What a gradient rule is given. It may only append nodes.
struct Backward {
  const Tensors& inputs;
  Tensor output;    // The node's first. Any others serve its gradient and have none of their own.
  Tensor gradient;  // Of the loss with respect to `output`.
  std::vector<bool> needed;
};

/// What `compile` has bound by the time it expands an op.
class Expansion {
 public:
  virtual ~Expansion() = default;

  virtual const CompileOptions& options() const = 0;
  virtual const Device& device() const = 0;
  /// Two 64-bit integers as bytes: the plan's seed and the number of its run.
  virtual Tensor random_counter() = 0;
  virtual void add_effect(Tensor effect) = 0;
  /// Whether nothing reads this input but the op that is being expanded, and equal ones that merge with it.
  virtual bool is_only_reader_of(std::size_t input) const = 0;
};

class Op {
 public:
  virtual ~Op() = default;

  virtual std::string_view name() const = 0;

  /// Settings that, with the name, identify the op for any batch and image size.
  /// Ops without them are internal: they are never saved, and equal ones are not merged.
  virtual std::optional<Attributes> attributes() const { return std::nullopt; }

  /// The shapes of the outputs. Throws an InputError that names the op and the shapes.
  virtual std::vector<Shape> infer(const Tensors& inputs) const = 0;

  /// One gradient per input. Those that are not needed, or are zero, may be absent.
  virtual Tensors gradient(const Backward&) const;

  /// The multiply-adds of convolutions and matrix products.
  virtual Index macs(const Node&) const { return 0; }

  /// The outputs in terms of simpler ops, or nothing if this one is primitive.
  virtual Tensors expand(const Tensors& /*inputs*/, Expansion&) const { return {}; }

  // The rest concerns primitives.

  virtual Traits traits() const { return {}; }
  /// Whether the second input may be replaced by what `producer` made it from.
  virtual bool sees_through(const Op& /*producer*/) const { return false; }
  /// Whether a kernel of one input can instead be the last link of the step that makes it. That step's op then does it.
  virtual bool can_end(const Step& /*producer*/) const { return false; }
  virtual void emit(Launch&) const;

 protected:
  /// Throws unless there are `least` to `most` inputs, the first `least` of them present.
  void check_inputs(const Tensors&, std::size_t least, std::size_t most) const;
};

}  // namespace shohin
