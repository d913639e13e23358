// Element-wise operators.
#include <numbers>

#include "shohin/core/op.h"
#include "shohin/nn/onnx/broadcast.h"
#include "shohin/nn/onnx/operators.h"
#include "shohin/nn/onnx/transposes.h"
#include "shohin/ops/elementwise.h"

namespace shohin::onnx {
namespace {

using In = const Tensor&;

template <class Function>
Tensors on_first(Call& call, Function function) {
  return {before_transpose({call.tensor(0)}, [&](const Tensors& in) { return function(in[0]); })};
}

template <Tensor (*Function)(In)>
Tensors unary(Call& call) {
  return on_first(call, Function);
}

template <Tensor (*Function)(In, In)>
Tensor combine(In a, In b) {
  return before_transpose({a, b}, [](const Tensors& in) { return Function(in[0], in[1]); });
}

/// Before opset 7 broadcasting was asked for. It is today's unless the node also has an axis, which stays unread.
template <Tensor (*Function)(In, In)>
Tensors binary(Call& call) {
  call.ignore("broadcast");
  return {combine<Function>(call.tensor(0), call.tensor(1))};
}

template <Tensor (*Function)(In, In)>
Tensors variadic(Call& call) {
  Tensor result = call.tensor(0);
  for (Index i = 1; i < call.inputs(); ++i) result = combine<Function>(result, call.tensor(i));
  return {result};
}

template <auto Function>
Constant fold_unary(Call& call) {
  const Constant& x = call.known(0);
  return call.generate(x.type, x.shape, [&](Index i) { return Function(x[i]); });
}

/// A whole quotient is rounded towards zero, as ONNX's is.
template <auto Function>
Constant fold(Call& call) {
  Constant result = call.known(0);
  for (Index input = 1; input < call.inputs(); ++input) {
    const Shape shape = joint_shape(result.shape, call.shape(input));
    const auto a = spread(result, shape);
    const auto b = spread(call.known(input), shape);
    result = call.generate(result.type, shape, [&](Index i) { return Function(a(i), b(i)); });
  }
  return result;
}

bool is_sigmoid_of(In gate, In x) { return made_by(gate, "sigmoid") && gate.node().inputs[0] == x; }

Tensor product(In a, In b) { return is_sigmoid_of(b, a) ? silu(a) : is_sigmoid_of(a, b) ? silu(b) : a * b; }
Tensor negative(In x) { return -x; }
Tensor reciprocal(In x) { return 1 / x; }
Tensor hard_swish(In x) { return relu6(x + 3) * (1.0F / 6) * x; }
Tensor leaky(In x, In slope) { return minimum(x, scalar(0)) * slope + relu(x); }

std::optional<float> bound(Call& call, const char* name, Index input) {
  if (call.has(input)) return call.scalar(input);
  return call.has(name) ? std::optional(call.get<float>(name)) : std::nullopt;
}

Constant fold_clip(Call& call) {
  const Constant& x = call.known(0);
  const double low = bound(call, "min", 1).value_or(-HUGE_VALF);
  const double high = bound(call, "max", 2).value_or(HUGE_VALF);
  return call.generate(x.type, x.shape, [&](Index i) { return std::min(std::max(x[i], low), high); });
}

Tensors clip(Call& call) {
  return on_first(call, [low = bound(call, "min", 1), high = bound(call, "max", 2)](In x) {
    if (low == 0 && high == 6) return relu6(x);
    const Tensor raised = !low ? x : low == 0 ? relu(x) : maximum(x, scalar(*low));
    return high ? minimum(raised, scalar(*high)) : raised;
  });
}

Tensors hard_sigmoid(Call& call) {
  const auto alpha = call.get<float>("alpha", 0.2F);
  const auto beta = call.get<float>("beta", 0.5F);
  return on_first(call, [&](In x) { return minimum(relu(x * alpha + beta), scalar(1)); });
}

Tensors leaky_relu(Call& call) {
  const auto alpha = call.get<float>("alpha", 0.01F);
  return on_first(call, [&](In x) { return alpha > 0 && alpha < 1 ? maximum(x * alpha, x) : leaky(x, scalar(alpha)); });
}

Tensors parametric_relu(Call& call) {
  const Tensor x = call.tensor(0);
  const Tensor slope = call.tensor(1);
  const bool per_channel = call.opset() < 7 && slope.rank() == 1;
  return {leaky(x, per_channel ? along_axis(slope, 1, x.rank()) : slope)};
}

Tensors gelu(Call& call) {
  using namespace std::numbers;
  const bool exact = call.choice("approximate", {"none", "tanh"}) == 0;
  return on_first(call, [&](In x) {
    const Tensor gate = exact ? erf(x * (1 / sqrt2_v<float>))
                              : tanh((x * x * 0.044715F + 1) * x * (sqrt2_v<float> * inv_sqrtpi_v<float>));
    return (gate + 1) * 0.5F * x;
  });
}

Tensors power(Call& call) {
  const float exponent = call.scalar(1);
  if (std::ssize(call.shape(1)) > std::ssize(call.shape(0))) throw InputError("the exponent must be one number");
  return on_first(call, [&](In x) {
    if (exponent == 0.5F) return sqrt(x);
    if (exponent == 1) return x;
    if (exponent == 2) return x * x;
    if (exponent == 3) return x * x * x;
    throw InputError("the exponent {} is not supported; Shohin has 0.5, 1, 2 and 3", exponent);
  });
}

}  // namespace

Operators arithmetic_operators() {
  return {{"Abs", unary<abs>},
          {"Add", binary<operator+ >, fold<std::plus<>{}>},
          {"Ceil", nullptr, fold_unary<[](double x) { return std::ceil(x); }>},
          {"Clip", clip, fold_clip},
          {"Div", binary<operator/ >, fold<std::divides<>{}>},
          {"Equal", binary<equal>, fold<std::equal_to<>{}>},
          {"Erf", unary<erf>},
          {"Exp", unary<exp>},
          {"Floor", nullptr, fold_unary<[](double x) { return std::floor(x); }>},
          {"Gelu", gelu},
          {"HardSigmoid", hard_sigmoid},
          {"HardSwish", unary<hard_swish>},
          {"LeakyRelu", leaky_relu},
          {"Log", unary<log>},
          {"Max", variadic<maximum>, fold<[](double a, double b) { return std::max(a, b); }>},
          {"Min", variadic<minimum>, fold<[](double a, double b) { return std::min(a, b); }>},
          {"Mul", binary<product>, fold<std::multiplies<>{}>},
          {"Neg", unary<negative>, fold_unary<std::negate<>{}>},
          {"Pow", power},
          {"PRelu", parametric_relu},
          {"Reciprocal", unary<reciprocal>},
          {"Relu", unary<relu>},
          {"Sigmoid", unary<sigmoid>},
          {"Softplus", unary<softplus>},
          {"Sqrt", unary<sqrt>},
          {"Sub", binary<operator- >, fold<std::minus<>{}>},
          {"Sum", variadic<operator+ >},
          {"Tanh", unary<tanh>}};
}

}  // namespace shohin::onnx
