// `compile` and its result: fused kernels over one arena, replayed for every step of training or inference.
#pragma once

#include "shohin/core/op.h"
#include "shohin/core/parameter.h"

namespace shohin {

struct Compilation;

/// One thread at a time may use a plan, and the parameters that it shares with others.
class Plan {
 public:
  struct WaveTime {
    std::string layer;  // Its name, if it has one.
    std::string ops;
    Shape shape;
    Index macs = 0;
    double seconds = 0;
  };

  Plan(Plan&&) noexcept;
  Plan& operator=(Plan&&) noexcept;
  ~Plan();

  /// Gives an input its row-major values, which it keeps until they are set again.
  /// An input that no output depends on is ignored.
  void set(const Tensor& input, std::span<const float> values);
  void set(const Tensor& input, std::span<const std::uint8_t> values);
  void set(const Tensor& input, float value) { set(input, std::span(&value, 1)); }
  bool reads(const Tensor& input) const;

  void run();
  /// Makes dropout draw what it would after this many runs, so that a resumed training repeats an unbroken one.
  void resume_after(Index runs);
  /// Runs, and times each group of kernels that run together.
  std::vector<WaveTime> profile();

  /// An output of the last run, row-major.
  std::vector<float> get(const Tensor& output) const;
  /// The same into `values`, which must be as long as the output.
  void get(const Tensor& output, std::span<float> values) const;
  /// The same for an output of one element.
  float item(const Tensor& output) const;

  /// The arena and the kernels' temporary memory. Parameters come on top.
  std::size_t memory_bytes() const;
  std::size_t kernel_count() const;

 private:
  friend Plan compile(DevicePtr, const Tensors&, const CompileOptions&);
  friend class Blueprint;
  struct State;

  /// `steady` holds the results of a baked compilation's setup, and is null for a live one.
  Plan(DevicePtr, std::shared_ptr<const Compilation>, Buffer steady, const CompileOptions&);

  std::unique_ptr<State> state_;
};

/// Makes a plan that computes `outputs`. Effects among them, such as an optimiser's step, happen last in
/// each run, so all other outputs see the parameters as they were before it.
Plan compile(DevicePtr, const Tensors& outputs, const CompileOptions& = {});

}  // namespace shohin
