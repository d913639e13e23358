// A tensor's values in one call, for tests and experiments. Anything repeated should keep its plan.
#pragma once

#include "shohin/core/plan.h"
#include "shohin/devices/cpu.h"

namespace shohin {

/// `tensor` must depend on parameters and constants only.
inline std::vector<float> eval(const Tensor& tensor, Mode mode = Mode::inference, DevicePtr device = open_cpu()) {
  Plan plan = compile(std::move(device), {tensor}, {.mode = mode});
  plan.run();
  return plan.get(tensor);
}

}  // namespace shohin
