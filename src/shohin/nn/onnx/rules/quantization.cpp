// Quantised values are imported as floats that hold whole numbers. So a QDQ file gives its results, at the speed of
// floats.
#include "shohin/nn/onnx/operators.h"
#include "shohin/ops/elementwise.h"
#include "shohin/ops/integers.h"

namespace shohin::onnx {
namespace {

float zero_point(Call& call) {
  call.ignore("axis");
  return call.has(2) ? call.scalar(2) : 0;
}

Tensors quantize(Call& call) {
  call.ignore("saturate");  // It concerns floats of 8 bits.
  const Width width = call.has(2) ? call.known(2).width : Width::uint8;
  if (width == Width::wide || !(call.scalar(1) > 0)) throw InputError("Shohin quantises to 8-bit integers only");
  const float zero = zero_point(call);
  const int byte = static_cast<int>(zero) + (width == Width::int8 ? 128 : 0);
  return {steps_on_grid(call.tensor(0), {call.scalar(1), byte}) + zero};
}

Tensors dequantize(Call& call) { return {(call.tensor(0) - zero_point(call)) * call.scalar(1)}; }

Constant fold_dequantize(Call& call) {
  const Constant& x = call.known(0);
  const Constant& scales = call.known(1);
  const Constant zeros = call.has(2) ? call.known(2) : Constant{.reals = {0}};
  call.ignore("axis");
  const Index axis = scales.size() > 1 ? call.axis(std::ssize(x.shape), 1) : -1;
  const Index count = axis < 0 ? 1 : x.shape[axis];
  if (scales.size() != count || (zeros.size() != 1 && zeros.size() != count))
    throw InputError("it needs one scale and zero point, or one for each position along its axis");
  const Index run = elements(std::span(x.shape).subspan(axis + 1));
  return call.generate(Type::real, x.shape,
                       [&](Index i) { return (x[i] - zeros[i / run % zeros.size()]) * scales[i / run % count]; });
}

}  // namespace

Operators quantization_operators() {
  return {{"DequantizeLinear", dequantize, fold_dequantize}, {"QuantizeLinear", quantize}};
}

}  // namespace shohin::onnx
