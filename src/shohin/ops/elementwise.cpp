#include "shohin/ops/elementwise.h"

#include <algorithm>
#include <numbers>

#include "shohin/ops/chains.h"
#include "shohin/ops/reduce.h"
#include "shohin/ops/registry.h"

namespace shohin {
namespace {

using kernels::Function;

constexpr Traits kPointwise{.role = Traits::Role::pointwise, .overwritable = kAllInputs};

/// A gradient times the slope of an activation at some point.
class Slope final : public Op, public Chainable {
 public:
  /// `activation` is given where the slope at the activation's output equals that at its input.
  Slope(Function function, std::string_view activation) : function_(function), activation_(activation) {}

  std::string_view name() const override { return "slope"; }
  std::vector<Shape> infer(const Tensors& inputs) const override { return {inputs[0].shape()}; }
  Traits traits() const override { return kPointwise; }
  bool sees_through(const Op& producer) const override { return producer.name() == activation_; }
  Function function(bool /*swapped*/) const override { return function_; }
  void emit(Launch& launch) const override { emit_chain(launch, launch.node().shapes[0]); }

 private:
  Function function_;
  std::string_view activation_;
};

Tensor slope(Function function, const Tensor& g, const Tensor& at, std::string_view activation = {}) {
  return record<Slope>({g, at}, function, activation);
}

// In the rules, `a` and `b` are the inputs, `y` the output and `g` its gradient.

struct UnaryRule {
  std::string_view name;
  Function function;
  Tensor (*gradient)(const Tensor& a, const Tensor& y, const Tensor& g);
};

using In = const Tensor&;

// ReLU's slope is read off its output, so that its input need not be kept.
constexpr UnaryRule kUnaryRules[] = {
    {"relu", Function::relu, [](In, In y, In g) { return slope(Function::relu_slope, g, y, "relu"); }},
    {"relu6", Function::relu6, [](In, In y, In g) { return slope(Function::relu6_slope, g, y, "relu6"); }},
    {"silu", Function::silu, [](In a, In, In g) { return slope(Function::silu_slope, g, a); }},
    {"sigmoid", Function::sigmoid, [](In, In y, In g) { return (1 - y) * y * g; }},
    {"softplus", Function::softplus, [](In a, In, In g) { return sigmoid(a) * g; }},
    {"exp", Function::exp, [](In, In y, In g) { return g * y; }},
    {"log", Function::log, [](In a, In, In g) { return g / a; }},
    {"sqrt", Function::sqrt, [](In, In y, In g) { return g / y * 0.5F; }},
    {"abs", Function::abs, [](In a, In, In g) { return slope(Function::abs_slope, g, a); }},
    {"tanh", Function::tanh, [](In, In y, In g) { return (1 - y * y) * g; }},
    {"erf", Function::erf, [](In a, In, In g) { return exp(-(a * a)) * (2 * std::numbers::inv_sqrtpi_v<float>)*g; }},
};

struct BinaryRule {
  std::string_view name;
  Function function, swapped;
  Tensors (*gradients)(const Tensor& a, const Tensor& b, const Tensor& y, const Tensor& g);
};

/// The gradient goes to the input that was chosen, and to the first of two equal ones.
Tensors choice_gradients(In a, In /*b*/, In y, In g) { return {equal(y, a) * g, (1 - equal(y, a)) * g}; }

constexpr BinaryRule kBinaryRules[] = {
    {"add", Function::add, Function::add, [](In, In, In, In g) { return Tensors{g, g}; }},
    {"subtract", Function::subtract, Function::subtract_from, [](In, In, In, In g) { return Tensors{g, -g}; }},
    {"multiply", Function::multiply, Function::multiply, [](In a, In b, In, In g) { return Tensors{g * b, g * a}; }},
    {"divide", Function::divide, Function::divide_into,
     [](In, In b, In y, In g) { return Tensors{g / b, -g * y / b}; }},
    {"equal", Function::equal, Function::equal, [](In, In, In, In) { return Tensors{}; }},
    {"maximum", Function::maximum, Function::maximum, choice_gradients},
    {"minimum", Function::minimum, Function::minimum, choice_gradients},
};

class Unary final : public SavedOp, public Chainable {
 public:
  using SavedOp::SavedOp;

  std::vector<Shape> infer(const Tensors& inputs) const override {
    check_inputs(inputs, 1, 1);
    return {inputs[0].shape()};
  }
  Tensors gradient(const Backward& b) const override { return {rule_.gradient(b.inputs[0], b.output, b.gradient)}; }
  Traits traits() const override { return kPointwise; }
  Function function(bool /*swapped*/) const override { return rule_.function; }
  void emit(Launch& launch) const override { emit_chain(launch, launch.node().shapes[0]); }

 private:
  const UnaryRule& rule_ = *std::ranges::find(kUnaryRules, name(), &UnaryRule::name);
};

/// Whether a chain can read `operand` beside a tensor of this shape without spreading it out first.
bool is_scalar_or_per_channel(const Tensor& operand, const Shape& shape) {
  const Index channel_axis = operand.rank() - std::ssize(shape) + 1;
  return operand.elements() == 1 ||
         (shape.size() >= 2 && channel_axis >= 0 && operand.size(channel_axis) == operand.elements());
}

class Binary final : public SavedOp, public Chainable {
 public:
  using SavedOp::SavedOp;

  std::vector<Shape> infer(const Tensors& inputs) const override {
    check_inputs(inputs, 2, 2);
    const auto shape = broadcast_shape(inputs[0].shape(), inputs[1].shape());
    if (!shape) {
      throw InputError("{}: the shapes {} and {} do not broadcast", name(), to_string(inputs[0].shape()),
                       to_string(inputs[1].shape()));
    }
    return {*shape};
  }

  Tensors gradient(const Backward& b) const override {
    Tensors gradients = rule_.gradients(b.inputs[0], b.inputs[1], b.output, b.gradient);
    for (std::size_t i = 0; i < gradients.size(); ++i) gradients[i] = sum_to(gradients[i], b.inputs[i].shape());
    return gradients;
  }

  Tensors expand(const Tensors& inputs, Expansion& /*expansion*/) const override {
    const Shape shape = infer(inputs)[0];
    Tensors spread = inputs;
    for (Tensor& t : spread) {
      if (!is_scalar_or_per_channel(t, shape)) t = broadcast_to(t, shape);
    }
    if (spread[1].shape() != shape) spread[0] = broadcast_to(spread[0], shape);
    return spread == inputs ? Tensors{} : Tensors{find_op(name())(spread)};
  }

  Traits traits() const override {
    Traits traits = kPointwise;
    traits.swappable = true;
    traits.is_sum = rule_.function == Function::add;
    return traits;
  }
  Function function(bool swapped) const override { return swapped ? rule_.swapped : rule_.function; }
  void emit(Launch& launch) const override { emit_chain(launch, launch.node().shapes[0]); }

 private:
  const BinaryRule& rule_ = *std::ranges::find(kBinaryRules, name(), &BinaryRule::name);
};

Tensor unary(std::string_view name, const Tensor& x) { return OpType::of<Unary>(name)({x}); }
Tensor binary(std::string_view name, const Tensor& a, const Tensor& b) { return OpType::of<Binary>(name)({a, b}); }

}  // namespace

OpTypes elementwise_ops() {
  OpTypes types;
  for (const UnaryRule& rule : kUnaryRules) types.push_back(OpType::of<Unary>(rule.name));
  for (const BinaryRule& rule : kBinaryRules) types.push_back(OpType::of<Binary>(rule.name));
  return types;
}

Tensor relu(const Tensor& x) { return unary("relu", x); }
Tensor relu6(const Tensor& x) { return unary("relu6", x); }
Tensor silu(const Tensor& x) { return unary("silu", x); }
Tensor sigmoid(const Tensor& x) { return unary("sigmoid", x); }
Tensor softplus(const Tensor& x) { return unary("softplus", x); }
Tensor exp(const Tensor& x) { return unary("exp", x); }
Tensor log(const Tensor& x) { return unary("log", x); }
Tensor sqrt(const Tensor& x) { return unary("sqrt", x); }
Tensor abs(const Tensor& x) { return unary("abs", x); }
Tensor tanh(const Tensor& x) { return unary("tanh", x); }
Tensor erf(const Tensor& x) { return unary("erf", x); }

Tensor operator+(const Tensor& a, const Tensor& b) { return binary("add", a, b); }
Tensor operator-(const Tensor& a, const Tensor& b) { return binary("subtract", a, b); }
Tensor operator*(const Tensor& a, const Tensor& b) { return binary("multiply", a, b); }
Tensor operator/(const Tensor& a, const Tensor& b) { return binary("divide", a, b); }
Tensor equal(const Tensor& a, const Tensor& b) { return binary("equal", a, b); }
Tensor maximum(const Tensor& a, const Tensor& b) { return binary("maximum", a, b); }
Tensor minimum(const Tensor& a, const Tensor& b) { return binary("minimum", a, b); }

bool is_rectified(const Tensor& t) {
  const auto is_relu = [](const Tensor& part) { return made_by(part, {"relu", "relu6"}); };
  return made_by(t, "concat") ? std::ranges::all_of(t.node().inputs, is_relu) : is_relu(t);
}

}  // namespace shohin
