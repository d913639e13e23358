// What a primitive op sees when it is asked for its kernels: its step, and the address of every value.
#pragma once

#include "shohin/core/device.h"
#include "shohin/core/program.h"

namespace shohin {

class Launch {
 public:
  Launch(const Device& device, const Program& program, const std::vector<std::byte*>& addresses, const Step& step,
         Wave& wave)
      : device_(device), program_(program), addresses_(addresses), step_(step), wave_(wave) {}

  const Device& device() const { return device_; }
  const Node& node() const { return *step_.node; }
  const Step& step() const { return step_; }

  /// Null for kNoValue.
  template <class T = float>
  T* address(ValueId v) const {
    return v == kNoValue ? nullptr : reinterpret_cast<T*>(addresses_[v]);
  }
  Index elements(ValueId v) const { return program_.values[v].tensor.elements(); }

  /// An input that is not chained. Null if it is absent.
  template <class T = float>
  T* input(std::size_t i) const {
    return address<T>(step_.inputs[i].head.data);
  }
  float* output(std::size_t i) const { return address(step_.outputs[i]); }
  Layout input_layout(std::size_t i) const { return {node().inputs[i].shape(), device_.lanes()}; }

  /// The kernels of one step must not depend on each other.
  void add(std::shared_ptr<const kernels::Kernel> kernel) { wave_.push_back(std::move(kernel)); }

 private:
  const Device& device_;
  const Program& program_;
  const std::vector<std::byte*>& addresses_;
  const Step& step_;
  Wave& wave_;
};

}  // namespace shohin
