#include <cmath>

#include "ops/cases.h"

namespace shohin::test {
namespace {

struct Layer {
  Shape input;
  Index out_channels;
  Pair kernel;
  ConvolutionOptions options;
  bool transposed = false;
  bool bias = false;
};

Case case_of(const Layer& layer) {
  const ConvolutionOptions o = layer.options;
  const Padding p = o.padding;
  const ref::Window window{
      {o.stride.y, o.stride.x}, {o.dilation.y, o.dilation.x}, {p.top, p.left}, {p.bottom, p.right}};
  const Shape weight = layer.transposed
                           ? Shape{layer.input[1], layer.out_channels / o.groups, layer.kernel.y, layer.kernel.x}
                           : Shape{layer.out_channels, layer.input[1] / o.groups, layer.kernel.y, layer.kernel.x};
  Case c{
      .name = fmt::format("{}convolution of {} with {}, stride {}x{}, dilation {}x{}, padding {} {} {} {}, {} groups",
                          layer.transposed ? "transposed " : "", to_string(layer.input), to_string(weight), o.stride.y,
                          o.stride.x, o.dilation.y, o.dilation.x, p.top, p.left, p.bottom, p.right, o.groups),
      .inputs = {{layer.input}, {weight}}};
  if (layer.bias) c.inputs.push_back({{layer.out_channels}});
  c.op = [=](const Tensors& in) {
    return (layer.transposed ? transposed_convolution : convolution)(in[0], in[1], layer.bias ? in[2] : Tensor(), o);
  };
  c.reference = [=](const Arrays& in) {
    const Array y = (layer.transposed ? ref::transposed_convolution : ref::convolution)(in[0], in[1], window, o.groups);
    return layer.bias ? ref::zip(y, ref::per_channel(in[2], y), std::plus<>()) : y;
  };
  c.gradients = [=](const Arrays& in, const Array& g) -> Arrays {
    if (layer.transposed) {
      return {ref::convolution(g, in[1], window, o.groups),
              ref::convolution_weight_gradient(in[0], g, weight, window, o.groups)};
    }
    return {ref::convolution_input_gradient(g, in[1], layer.input, window, o.groups),
            ref::convolution_weight_gradient(g, in[0], weight, window, o.groups)};
  };
  return c;
}

/// Three quarters of the input are zeros, and so is as much of the output's gradient, or more.
Case rectified_case_of(const Layer& layer) {
  const Case plain = case_of(layer);
  const auto cut = [](const Array& x) { return ref::map(x, [](double v) { return std::max(v - 0.5, 0.0); }); };
  const auto masked = [](const Array& g, const Array& y) {
    return ref::zip(g, y, [](double gradient, double v) { return v > 0 ? gradient : 0; });
  };
  Random random(0, plain.name);
  Case c{"rectified " + plain.name, plain.inputs};
  const Shape output = plain
                           .op({input("x", layer.input), input("w", plain.inputs[1].shape),
                                layer.bias ? input("b", {layer.out_channels}) : Tensor()})
                           .shape();
  Array kept(output);
  for (double& v : kept.values) v = random.integer(0, 3) == 0 ? 1 : 0;
  c.op = [=](Tensors in) {
    in[0] = relu(in[0] - 0.5F);
    return plain.op(in) * constant(output, {kept.values.begin(), kept.values.end()});
  };
  c.reference = [=](Arrays in) {
    in[0] = cut(in[0]);
    return masked(plain.reference(in), kept);
  };
  c.gradients = [=](Arrays in, const Array& g) {
    in[0] = cut(in[0]);
    Arrays gradients = plain.gradients(in, masked(g, kept));
    gradients[0] = masked(gradients[0], in[0]);
    return gradients;
  };
  return c;
}

/// Every step is a power of two, so floats hold each result exactly.
Case int8_case_of(const Layer& layer, std::optional<kernels::ByteGrid> grid) {
  const Case plain = case_of(layer);
  const auto step_of = [](Index channel) { return std::ldexp(1.0, -7 - static_cast<int>(channel % 3)); };
  const auto whole = [](double weight) { return std::round(127 * weight); };
  const auto in_products = [](double bias) { return std::round(64 * bias) / 64; };
  Case c{"int8 " + plain.name, plain.inputs};
  c.inputs[0] = {layer.input, -2, 3, false};
  c.op = [=](const Tensors& in) {
    const auto mapped = [](const Tensor& t, auto function) {
      Floats values = Parameter::from(t).value().read();
      for (float& value : values) value = static_cast<float>(function(value));
      return constant(t.shape(), values);
    };
    Floats steps;
    while (std::ssize(steps) < layer.out_channels) steps.push_back(static_cast<float>(step_of(std::ssize(steps))));
    return in_int8(plain.op(in), {mapped(in[1], whole), constant({layer.out_channels}, steps),
                                  layer.bias ? mapped(in[2], in_products) : Tensor(), grid});
  };
  c.reference = [=](Arrays in) {
    for (double& x : in[0].values) x = grid ? ref::on_grid(x, grid->step, grid->zero) : x;
    for (double& weight : in[1].values) weight = whole(weight);
    for (Index i = 0; layer.bias && i < layer.out_channels; ++i)
      in[2].values[i] = in_products(in[2].values[i]) / step_of(i);
    const Array sums = plain.reference(in);
    return ref::generate(sums.shape, [&](const ref::Indices& at) { return sums[at] * step_of(at[1]); });
  };
  return c;
}

Layer random_layer(Random& random, bool depthwise, const Shape& batches) {
  const auto one_of = [&](const Shape& choices) { return choices[random.integer(0, std::ssize(choices) - 1)]; };
  const auto pair = [&](const Shape& choices) { return Pair{one_of(choices), one_of(choices)}; };
  const Shape paddings{-1, 0, 0, 1, 1, 2, 4};
  const Index groups = depthwise ? one_of({2, 5, 12}) : one_of({1, 1, 1, 2, 3});
  Layer layer{.input = {one_of(batches), groups * (depthwise ? 1 : one_of({1, 2, 3, 7}))},
              .out_channels = groups * (depthwise ? one_of({1, 1, 2}) : one_of({1, 2, 5, 13, 17})),
              .kernel = pair({1, 1, 2, 3, 3, 5}),
              .options = {pair({1, 1, 2, 3}),
                          {one_of(paddings), one_of(paddings), one_of(paddings), one_of(paddings)},
                          pair({1, 1, 2, 3}),
                          groups},
              .transposed = random.integer(0, 2) == 0,
              .bias = random.coin()};
  const ConvolutionOptions& o = layer.options;
  const auto size = [&](Index kernel, Index dilation, Index stride, Index padding) {
    const Index extent = (kernel - 1) * dilation + 1;
    return std::max<Index>(1, layer.transposed ? (padding - extent) / stride + 2 : extent - padding) +
           one_of({0, 1, 2, 4, 7});
  };
  layer.input.push_back(size(layer.kernel.y, o.dilation.y, o.stride.y, o.padding.top + o.padding.bottom));
  layer.input.push_back(size(layer.kernel.x, o.dilation.x, o.stride.x, o.padding.left + o.padding.right));
  return layer;
}

std::vector<Layer> all_layers() {
  // These are large enough for several tiles, blocks of sources, parts of targets and outer products.
  std::vector<Layer> layers{
      {{16, 150, 3, 3}, 70, 1, {}},
      {{3, 50, 5, 7}, 300, 1, {}},
      {{32, 12, 20, 20}, 12, 1, {}},
      {{1, 3, 61, 67}, 9, 1, {}, false, true},
      {{16, 50, 4, 4}, 52, 3, {.padding = 1}},
      {{1, 66, 7, 7}, 49, 3, {.padding = 1}},
      {{2, 49, 9, 9}, 65, 3, {.stride = 2, .padding = 1}},
      {{8, 64, 3, 3}, 48, 3, {.stride = 2, .padding = {1, 1, 0, 0}}, true},
      {{16, 52, 6, 6}, 50, 1, {.stride = 2, .padding = {-1, -1, 1, 1}}},
      {{16, 3, 33, 33}, 8, 3, {.stride = 2, .padding = 1}},
      {{1, 3, 70, 70}, 5, 7, {.stride = 2, .padding = 3}},
      {{16, 6, 3, 700}, 2, {1, 3}, {.padding = {0, 1}}},
      {{1, 2, 301, 299}, 2, 3, {.padding = 1}},
      {{16, 2, 45, 64}, 2, 3, {.padding = 1, .groups = 2}},
      {{32, 3, 32, 32}, 3, 5, {.stride = 2, .padding = 4, .dilation = 2, .groups = 3}},
      {{48, 130, 2, 2}, 130, 3, {.padding = 1, .groups = 130}},
      {{1, 35, 28, 28}, 35, 3, {.stride = 2, .padding = {0, 0, 1, 1}, .groups = 35}},
      {{4, 100, 4, 4}, 96, 3, {.padding = 1, .groups = 2}},
      {{5, 4, 6, 6}, 6, 2, {.stride = 2}, true, true},
      {{2, 3, 1, 1}, 4, 3, {.padding = 5}},
      {{1, 3, 35, 41}, 6, 4, {.stride = 4}},
      {{1, 5, 6, 9}, 3, 4, {.stride = 4}, true},
      {{1, 21, 4, 4}, 21, 3, {.padding = 1, .groups = 21}, false, true},
      {{25, 9, 3, 3}, 9, 7, {.padding = 3, .groups = 9}},
      {{6, 5, 19, 2}, 5, 3, {.padding = 1, .groups = 5}},
      {{1, 3, 23, 37}, 3, 5, {.padding = 4, .dilation = 2, .groups = 3}, false, true},
      {{1, 3, 37, 23}, 3, 3, {.stride = 2, .padding = 2, .dilation = 2, .groups = 3}},
      {{12, 5, 18, 21}, 5, 3, {.stride = 2, .padding = 1, .groups = 5}},
      {{16, 2, 5, 19}, 2, {2, 9}, {.padding = {1, 4}, .groups = 2}},
      {{1, 19, 14, 14}, 19, 5, {.stride = 2, .padding = 2, .groups = 19}},
      // Depthwise layers with several bands of rows, and channels that leave the last cell part empty.
      {{7, 21, 37, 30}, 21, 3, {.padding = 1, .groups = 21}, false, true},
      {{4, 6, 45, 52}, 6, 5, {.stride = 2, .padding = 2, .groups = 6}},
      {{2, 11, 20, 33}, 11, 3, {.stride = 2, .padding = 1, .groups = 11}, true},
      // Depthwise layers that are pointwise too, and one that leaves most rows unread.
      {{32, 4, 5, 3}, 4, 1, {.groups = 4}},
      {{6, 11, 4, 5}, 11, 1, {.groups = 11}},
      {{32, 2, 40, 3}, 2, 3, {.padding = {1, 1, -30, 1}, .groups = 2}},
      // Ribbons: rows that end inside vectors, rows wider than a margin, and a map of one column.
      {{1, 9, 13, 23}, 9, 3, {.padding = 1, .groups = 9}, false, true},
      {{1, 3, 5, 150}, 3, 3, {.padding = 1, .groups = 3}},
      {{1, 40, 7, 7}, 40, 3, {.padding = 1, .groups = 40}},
      {{1, 2, 300, 1}, 2, 3, {.padding = 1, .groups = 2}},
      // Whole blocks and a part of one, with sources and targets that do not fill their tiles.
      {{16, 7, 7, 9}, 21, 1, {}, false, true},
      {{16, 14, 5, 9}, 4, 1, {}},
      {{3, 5, 19, 17}, 3, 1, {}, true},
      // Maps that end in less than a vector, with enough targets to fill the lanes instead.
      {{1, 140, 2, 2}, 70, 1, {}, false, true},
      {{1, 90, 1, 1}, 130, 1, {}},
      {{1, 6, 4, 6}, 12, 3, {.stride = 2, .padding = 1}},
      {{1, 130, 3, 9}, 66, 1, {}},
      // Winograd's algorithm, with both sizes of patch on every instruction set.
      {{1, 33, 21, 26}, 20, 3, {.padding = 1}, false, true},
      {{1, 40, 8, 8}, 100, 3, {.padding = 1}},
      {{1, 16, 37, 64}, 17, 3, {.padding = {0, 2, 3, -1}}},
      {{16, 135, 2, 4}, 18, 3, {.padding = 1}},
      {{32, 17, 7, 10}, 19, 3, {.padding = 1}},
      {{6, 24, 9, 7}, 21, 3, {.padding = {1, 0}}, true},
  };
  Random random(1, "layers");
  for (int i = 0; i < 130; ++i) layers.push_back(random_layer(random, i % 3 == 0, {1, 1, 2, 3, 4, 8, 16, 24}));
  for (int i = 0; i < 25; ++i) layers.push_back(random_layer(random, true, {16, 16, 32}));
  return layers;
}

}  // namespace

Cases int8_convolution_cases() {
  Cases cases;
  for (const Layer& layer : all_layers())
    cases.push_back(int8_case_of(layer, {{1.0F / 64, static_cast<int>(cases.size() * 37 % 256)}}));
  return cases;
}

Cases convolution_cases() {
  Cases cases;
  for (const Layer& layer : all_layers()) cases.push_back(case_of(layer));
  // Wide enough to skip zeros: with several panels, depths and tiles, ragged ends, and phases without taps.
  for (const Layer& layer : std::vector<Layer>{{{1, 200, 7, 7}, 150, 1, {}, false, true},
                                               {{16, 130, 3, 4}, 131, 1, {}},
                                               {{1, 70, 15, 19}, 100, 1, {}},
                                               {{2, 40, 7, 9}, 115, 3, {.stride = 2, .padding = 1}},
                                               {{3, 90, 3, 3}, 97, 2, {.stride = 3}, true, true},
                                               {{4, 96, 2, 5}, 96, {1, 5}, {.padding = {0, 2}}}})
    cases.push_back(rectified_case_of(layer));
  for (const bool transposed : {false, true}) {
    const Layer layer{{2, 6, 5, 7}, 10, 3, {.stride = 2, .padding = 1, .groups = 2}, transposed, true};
    cases.insert(cases.end(), {int8_case_of(layer, {{1.0F / 64, 90}}), int8_case_of(layer, std::nullopt)});
  }
  for (const Index batch : {1, 6, 32}) {
    cases.push_back(
        {fmt::format("linear at batch {}", batch),
         {{{batch, 37}}, {{10, 37}}, {{10}}},
         [](const Tensors& in) { return linear(in[0], in[1], in[2]); },
         [](const Arrays& in) { return ref::zip(ref::matmul(in[0], ref::transpose(in[1])), in[2], std::plus<>()); }});
  }
  return cases;
}

}  // namespace shohin::test
