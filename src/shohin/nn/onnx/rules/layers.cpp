// Matrix products, normalisation and reductions.
#include "shohin/nn/onnx/operators.h"
#include "shohin/nn/onnx/transposes.h"
#include "shohin/ops/axes.h"
#include "shohin/ops/ops.h"

namespace shohin::onnx {
namespace {

// Products become `linear` or a 1x1 convolution, never `matmul`: the embedded library has no BLAS.

Tensors gemm(Call& call) {
  call.ignore("broadcast");
  const Tensor x = call.flag("transA") ? call.transposed(0) : call.tensor(0);
  const Tensor weight = call.flag("transB") ? call.tensor(1) : call.transposed(1);
  const auto scaled = [](const Tensor& t, float factor) { return factor == 1 ? t : t * factor; };
  const auto alpha = call.get<float>("alpha", 1);
  const auto beta = call.get<float>("beta", 1);
  const Tensor bias = call.has(2) ? scaled(call.tensor(2), beta) : Tensor();
  if (bias && alpha == 1 && bias.shape() == Shape{weight.size(0)}) return {linear(x, weight, bias)};
  const Tensor y = scaled(linear(x, weight), alpha);
  return {bias ? y + bias : y};
}

Tensors matrix_product(Call& call) {
  const Tensor x = call.tensor(0);
  if (x.rank() < 2 || x.rank() > 4 || call.shape(1).size() != 2)
    throw InputError("Shohin multiplies a tensor of 2 to 4 axes by a matrix, not {} by {}", to_string(x.shape()),
                     to_string(call.shape(1)));
  const Tensor weight = call.transposed(1);
  if (x.rank() == 2) return {linear(x, weight)};
  const Tensor kernel = reshape(weight, {0, 0, 1, 1});
  return {on_last_axis(x, [&](const Tensor& maps) {
    return maps.rank() == 4 ? convolution(maps, kernel)
                            : reshape(convolution(reshape(maps, {0, 0, 0, 1}), kernel), {0, 0, 0});
  })};
}

/// Before opset 7 a node is in training mode unless it says otherwise.
void require_inference(Call& call) {
  if (call.opset() < 7 ? !call.flag("is_test") : call.flag("training_mode"))
    throw InputError("it is in training mode; export the model after model.eval()");
}

Tensors batch_normalisation(Call& call) {
  require_inference(call);
  if (call.outputs() > 1) throw InputError("it gives statistics, as in training; export the model after model.eval()");
  call.require("spatial", 1);
  return {
      batch_norm(call.tensor(0), {call.tensor(1), call.tensor(2), call.statistic(3), call.statistic(4)},
                 {.epsilon = call.get<float>("epsilon", 1e-5F), .momentum = 1 - call.get<float>("momentum", 0.9F)})};
}

Tensors inference_dropout(Call& call) {
  require_inference(call);
  if (call.has(2) && call.scalar(2) != 0)
    throw InputError("it is in training mode; export the model after model.eval()");
  call.ignore("ratio");
  call.ignore("seed");
  call.ignore(1);
  return {call.tensor(0)};
}

/// With the mean and the inverse deviation.
Tensors standardised(Call& call, const Tensor& x, const Shape& axes) {
  const Reduce over{.axes = axes, .keep_axes = true};
  const Tensor centre = mean(x, over);
  const Tensor centred = x - centre;
  const Tensor scale = 1 / sqrt(mean(centred * centred, over) + call.get<float>("epsilon", 1e-5F));
  return {centred * scale, centre, scale};
}

Tensor scaled_per_channel(Call& call, const Tensor& x) {
  const Tensor y = x * along_axis(call.tensor(1), 1, x.rank());
  return call.has(2) ? y + along_axis(call.tensor(2), 1, x.rank()) : y;
}

Shape spatial_axes(const Tensor& x) {
  if (x.rank() < 3) throw InputError("the shape {} has no axes after the channels", to_string(x.shape()));
  return all_axes(x.rank(), 2);
}

Tensors instance_normalisation(Call& call) {
  const Tensor x = call.tensor(0);
  return {scaled_per_channel(call, standardised(call, x, spatial_axes(x))[0])};
}

Tensors layer_normalisation(Call& call) {
  call.require("stash_type", 1);
  const Tensor x = call.tensor(0);
  const Index axis = call.axis(x.rank(), -1);
  const auto is_vector = [&](Index input) { return !call.has(input) || call.shape(input).size() == 1; };
  if (call.outputs() == 1 && x.rank() > 2 && axis == x.rank() - 1 && is_vector(1) && is_vector(2))
    return {on_last_axis(
        x, [&](const Tensor& maps) { return scaled_per_channel(call, standardised(call, maps, {1})[0]); })};
  Tensors outputs = standardised(call, x, all_axes(x.rank(), axis));
  outputs[0] = outputs[0] * call.tensor(1);
  if (call.has(2)) outputs[0] = outputs[0] + call.tensor(2);
  return outputs;
}

using Reduction = Tensor (*)(const Tensor&, const Reduce&);

template <Reduction Function>
Tensors reduce(Call& call) {
  const Reduce over{.axes = call.list("axes", 1), .keep_axes = call.flag("keepdims", true)};
  const bool skip = call.flag("noop_with_empty_axes") && over.axes.empty();
  return {skip ? call.tensor(0) : Function(call.tensor(0), over)};
}

template <Reduction Function>
Tensors global_pool(Call& call) {
  const Tensor x = call.tensor(0);
  return {Function(x, {.axes = spatial_axes(x), .keep_axes = true})};
}

/// Before opset 13 it spans all axes from the given one on.
template <Tensor (*Function)(const Tensor&, Index)>
Tensors normalised_exponential(Call& call) {
  const Tensor x = call.tensor(0);
  const Index axis = call.axis(x.rank(), call.opset() < 13 ? 1 : -1);
  if (call.opset() >= 13 || axis == x.rank() - 1) return {Function(x, axis)};
  Shape flat(axis, 0);
  Shape whole = flat;
  flat.push_back(-1);
  whole.insert(whole.end(), x.shape().begin() + axis, x.shape().end());
  return {reshape(Function(reshape(x, flat), axis), whole)};
}

}  // namespace

Operators layer_operators() {
  return {{"BatchNormalization", batch_normalisation},
          {"Dropout", inference_dropout},
          {"Gemm", gemm},
          {"GlobalAveragePool", global_pool<mean>},
          {"GlobalMaxPool", global_pool<max>},
          {"InstanceNormalization", instance_normalisation},
          {"LayerNormalization", layer_normalisation},
          {"LogSoftmax", normalised_exponential<log_softmax>},
          {"MatMul", matrix_product},
          {"ReduceMax", reduce<max>},
          {"ReduceMean", reduce<mean>},
          {"ReduceSum", reduce<sum>},
          {"Softmax", normalised_exponential<softmax>}};
}

}  // namespace shohin::onnx
