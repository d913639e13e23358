// Operators that make constants, with which exporters compute sizes.
#include "shohin/nn/onnx/broadcast.h"
#include "shohin/nn/onnx/operators.h"

namespace shohin::onnx {
namespace {

// ONNX's numbers for types.
constexpr Index kFloat = 1;
constexpr Index kInt32 = 6;
constexpr Index kInt64 = 7;
constexpr Index kBool = 9;

template <class Number>
Constant constant_from(Call& call, const std::vector<Number>& values, bool is_list = true) {
  return call.generate(std::is_integral_v<Number> ? Type::whole : Type::real,
                       is_list ? Shape{std::ssize(values)} : Shape{},
                       [&](Index i) { return static_cast<double>(values[i]); });
}

Constant literal(Call& call) {
  if (call.has("value_int")) return constant_from(call, Shape{call.get<Index>("value_int")}, false);
  if (call.has("value_ints")) return constant_from(call, call.get<Shape>("value_ints"));
  if (call.has("value_float")) return constant_from(call, std::vector{call.get<float>("value_float")}, false);
  if (call.has("value_floats")) return constant_from(call, call.get<std::vector<float>>("value_floats"));
  return *call.get<ConstantPtr>("value");
}

Constant constant_of_shape(Call& call) {
  const auto value = call.get<ConstantPtr>("value", std::make_shared<const Constant>(Constant{.reals = {0}}));
  if (value->size() != 1 || value->type == Type::other) throw InputError("its value must be one float32 or integer");
  return call.generate(value->type, call.wholes(0), [&](Index) { return (*value)[0]; });
}

Constant shape_of(Call& call) {
  const Shape shape = call.shape(0);
  const Index rank = std::ssize(shape);
  const auto place = [&](Index axis) { return std::clamp<Index>(axis < 0 ? axis + rank : axis, 0, rank); };
  const Index start = place(call.get<Index>("start", 0));
  const Index end = std::max(start, place(call.get<Index>("end", rank)));
  return constant_from(call, Shape(shape.begin() + start, shape.begin() + end));
}

Constant where(Call& call) {
  const Shape shape = joint_shape(call.shape(0), joint_shape(call.shape(1), call.shape(2)));
  const auto condition = spread(call.known(0), shape);
  const auto yes = spread(call.known(1), shape);
  const auto no = spread(call.known(2), shape);
  return call.generate(call.known(1).type, shape, [&](Index i) { return condition(i) != 0 ? yes(i) : no(i); });
}

Index cast_target(Call& call) {
  for (const char* name : {"saturate", "round_mode"}) call.ignore(name);  // They concern 8-bit floats.
  return call.get<Index>("to");
}

Tensors cast(Call& call) {
  if (cast_target(call) != kFloat) throw InputError("Shohin computes in float32, and casts data to no other type");
  return {call.tensor(0)};
}

Constant fold_cast(Call& call) {
  const Index to = cast_target(call);
  if (to != kFloat && to != kInt32 && to != kInt64 && to != kBool)
    throw InputError("to = {} is not supported; Shohin has float32, int32, int64 and bool", to);
  const Constant& x = call.known(0);
  return call.generate(to == kFloat ? Type::real : Type::whole, x.shape,
                       [&](Index i) { return to == kBool && x[i] != 0 ? 1 : x[i]; });
}

}  // namespace

Operators constant_operators() {
  return {{"Cast", cast, fold_cast},
          {"Constant", nullptr, literal},
          {"ConstantOfShape", nullptr, constant_of_shape},
          {"Shape", nullptr, shape_of},
          {"Where", nullptr, where}};
}

}  // namespace shohin::onnx
