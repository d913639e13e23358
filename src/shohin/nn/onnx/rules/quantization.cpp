// Quantised values are imported as floats that hold whole numbers. So a QDQ file gives its results, at the speed of
// floats.
#include "shohin/nn/onnx/operators.h"
#include "shohin/ops/elementwise.h"
#include "shohin/ops/integers.h"

namespace shohin::onnx {
namespace {

void require_defaults(Call& call) {
  call.ignore("axis");
  call.ignore("saturate");  // It concerns floats of 8 bits.
  for (const char* name : {"block_size", "output_dtype", "precision"}) call.require(name, 0);
}

float zero_point(Call& call) {
  require_defaults(call);
  return call.has(2) ? call.scalar(2) : 0;
}

/// What to add to a quantised value to get a byte.
int offset_of_bytes(Call& call) {
  const Width width = call.has(2) ? call.known(2).width : Width::uint8;
  if (width == Width::wide) throw InputError("Shohin quantises to 8-bit integers only");
  return width == Width::int8 ? 128 : 0;
}

Tensors quantize(Call& call) {
  if (!(call.scalar(1) > 0)) throw InputError("its scale is not positive");
  const float zero = zero_point(call);
  return {steps_on_grid(call.tensor(0), {call.scalar(1), static_cast<int>(zero) + offset_of_bytes(call)}) + zero};
}

Tensors dequantize(Call& call) { return {(call.tensor(0) - zero_point(call)) * call.scalar(1)}; }

/// Calls `convert(value, scale, zero)` on each element of a constant, which may have a scale for each channel.
template <class Convert>
Constant fold_by_channel(Call& call, Type type, Convert convert) {
  const Constant& x = call.known(0);
  const Constant& scales = call.known(1);
  const Constant zeros = call.has(2) ? call.known(2) : Constant{.reals = {0}};
  require_defaults(call);
  const Index axis = scales.size() > 1 ? call.axis(std::ssize(x.shape), 1) : -1;
  const Index count = axis < 0 ? 1 : x.shape[axis];
  if (scales.size() != count || (zeros.size() != 1 && zeros.size() != count))
    throw InputError("it needs one scale and zero point, or one for each position along its axis");
  const Index run = elements(std::span(x.shape).subspan(axis + 1));
  return call.generate(type, x.shape,
                       [&](Index i) { return convert(x[i], scales[i / run % count], zeros[i / run % zeros.size()]); });
}

Constant fold_quantize(Call& call) {
  const double least = -offset_of_bytes(call);
  return fold_by_channel(call, Type::whole, [&](double x, double scale, double zero) {
    return std::clamp(std::nearbyint(static_cast<float>(x / scale)) + zero, least, least + 255);
  });
}

Constant fold_dequantize(Call& call) {
  return fold_by_channel(call, Type::real, [](double x, double scale, double zero) { return (x - zero) * scale; });
}

}  // namespace

Operators quantization_operators() {
  return {{"DequantizeLinear", dequantize, fold_dequantize}, {"QuantizeLinear", quantize, fold_quantize}};
}

}  // namespace shohin::onnx
