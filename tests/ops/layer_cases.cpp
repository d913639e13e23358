#include <cmath>

#include "ops/cases.h"
#include "shohin/kernels/random.h"
#include "shohin/nn/losses.h"

namespace shohin::test {
namespace {

const std::vector<Shape> kImages{{1, 3, 9, 21}, {1, 11, 3, 3}, {3, 2, 7, 6}, {8, 5, 5, 8}, {32, 2, 18, 17}};

void add_pooling(const Shape& shape, Cases& cases) {
  for (const Pooling& p :
       {Pooling{2, 2}, Pooling{3, 2, 1}, Pooling{3, 1, 1, true}, Pooling{{2, 5}, Pair{3, 1}, {1, 0, 0, 3}},
        Pooling{3, 2, 1, true, 1, true}, Pooling{2, 2, 1, false, 1, true}, Pooling{{2, 3}, 2, 2, true, {3, 2}, true}}) {
    const ref::Window window{{p.stride->y, p.stride->x},
                             {p.dilation.y, p.dilation.x},
                             {p.padding.top, p.padding.left},
                             {p.padding.bottom, p.padding.right}};
    const std::string name = fmt::format("pool of {}, kernel {}x{}, stride {}, rounding {}", to_string(shape),
                                         p.kernel.y, p.kernel.x, p.stride->y, p.round_up ? "up" : "down");
    const auto reference = [=](ref::Pool kind) {
      return [=](const Arrays& in) { return ref::pool(in[0], {p.kernel.y, p.kernel.x}, window, kind, p.round_up); };
    };
    // Mostly negative, so that padding with zeros would win.
    cases.push_back({"max " + name,
                     {{shape, -2, 0.5F}},
                     [=](const Tensors& in) { return max_pool(in[0], p); },
                     reference(ref::Pool::max)});
    cases.push_back({"average " + name,
                     {{shape}},
                     [=](const Tensors& in) { return average_pool(in[0], p); },
                     reference(p.count_padding ? ref::Pool::average_with_padding : ref::Pool::average)});
  }
  cases.push_back({"global average pool of " + to_string(shape),
                   {{shape}},
                   [](const Tensors& in) { return global_average_pool(in[0]); },
                   [=](const Arrays& in) { return ref::reshape(ref::mean(in[0], {2, 3}), {shape[0], shape[1]}); }});
  cases.push_back({"global max pool of " + to_string(shape),
                   {{shape}},
                   [](const Tensors& in) { return global_max_pool(in[0]); },
                   [=](const Arrays& in) { return ref::reshape(ref::max(in[0], {2, 3}), {shape[0], shape[1]}); }});
}

void add_resizing(const Shape& shape, Cases& cases) {
  for (const Interpolation how : {Interpolation::nearest, Interpolation::bilinear, Interpolation::corners}) {
    const bool bilinear = how != Interpolation::nearest;
    const bool corners = how == Interpolation::corners;
    const std::string name = fmt::format("{} of {}",
                                         corners    ? "corners"
                                         : bilinear ? "bilinear"
                                                    : "nearest",
                                         to_string(shape));
    cases.push_back({"resize " + name,
                     {{shape}},
                     [=](const Tensors& in) { return resize(in[0], {4, 23}, how); },
                     [=](const Arrays& in) { return ref::resize(in[0], 4, 23, bilinear, corners); }});
    cases.push_back({"upsample " + name,
                     {{shape}},
                     [=](const Tensors& in) { return upsample(in[0], {2, 1}, how); },
                     [=](const Arrays& in) { return ref::resize(in[0], 2 * shape[2], shape[3], bilinear, corners); }});
  }
}

void add_batch_norm(const Shape& shape, Cases& cases) {
  const Shape channels{shape[1]};
  const std::vector<Case::Input> inputs{
      {shape, 1, 4}, {channels}, {channels}, {channels, 1, 3, false}, {channels, 0.5F, 2, false}};
  const auto op = [](const Tensors& in) {
    return batch_norm(in[0], {in[1], in[2], Parameter::from(in[3]).value(), Parameter::from(in[4]).value()},
                      {.epsilon = 1e-3F});
  };
  cases.push_back({"batch norm in inference on " + to_string(shape), inputs, op,
                   [](const Arrays& in) { return ref::batch_norm(in[0], in[1], in[2], in[3], in[4], 1e-3); }});
  cases.push_back({"batch norm in training on " + to_string(shape),
                   inputs,
                   op,
                   [](const Arrays& in) { return ref::batch_norm(in[0], in[1], in[2], 1e-3); },
                   {},
                   Mode::training});
}

Case dropout_case(const Shape& shape) {
  return {"dropout of " + to_string(shape),
          {{shape}},
          [](const Tensors& in) { return dropout(in[0], 0.25F, 7); },
          [](const Arrays& in) {
            return ref::map(in[0], [i = 0](double x) mutable {
              return kernels::uniform_at(kernels::random_key(0, 0, 7), i++) < 0.25 ? 0 : x / 0.75;
            });
          },
          {},
          Mode::training};
}

Case matmul_case(MatmulOptions o) {
  return {fmt::format("matmul, transposing {} and {}", o.transpose_a, o.transpose_b),
          {{o.transpose_a ? Shape{65, 48} : Shape{48, 65}}, {o.transpose_b ? Shape{70, 65} : Shape{65, 70}}},
          [=](const Tensors& in) { return matmul(in[0], in[1], o); },
          [=](const Arrays& in) {
            return ref::matmul(o.transpose_a ? ref::transpose(in[0]) : in[0],
                               o.transpose_b ? ref::transpose(in[1]) : in[1]);
          }};
}

Case mean_loss_case(const std::string& name, Tensor (*loss)(const Tensor&, const Tensor&),
                    double (*term)(double, double)) {
  return {name,
          {{{6, 2, 5, 3}, -4, 4}, {{6, 2, 5, 3}, 0, 1}},
          [=](const Tensors& in) { return loss(in[0], in[1]); },
          [=](const Arrays& in) { return ref::reshape(ref::mean(ref::zip(in[0], in[1], term), {0, 1, 2, 3}), {}); }};
}

Case cross_entropy_case(const Shape& shape, float smoothing) {
  Shape per_pixel = shape;
  per_pixel[1] = 1;
  const Array labels = ref::generate(per_pixel, [&](const Shape& at) { return (at[0] * 3 + at.back()) % shape[1]; });
  per_pixel.erase(per_pixel.begin() + 1);
  return {"cross entropy of " + to_string(shape),
          {{shape, -3, 3}},
          [=](const Tensors& in) {
            return cross_entropy(in[0], constant(per_pixel, {labels.values.begin(), labels.values.end()}), smoothing);
          },
          [=](const Arrays& in) {
            const Array p = ref::softmax(in[0], 1);
            double total = 0;
            ref::for_each_position(shape, [&](const Shape& at) {
              total -= std::log(p[at]) * ((std::lround(labels[at]) == at[1] ? 1.0 - smoothing : 0.0) +
                                          smoothing / static_cast<double>(shape[1]));
            });
            return Array({}, total / static_cast<double>(labels.values.size()));
          }};
}

}  // namespace

Cases layer_cases() {
  Cases cases;
  for (const Shape& shape : kImages) {
    add_pooling(shape, cases);
    add_resizing(shape, cases);
    add_batch_norm(shape, cases);
    cases.push_back(dropout_case(shape));
  }
  add_batch_norm({12, 7}, cases);
  add_batch_norm({16, 1, 50, 50}, cases);
  for (const MatmulOptions options : {MatmulOptions{}, {true, false}, {false, true}, {true, true}})
    cases.push_back(matmul_case(options));
  cases.push_back(cross_entropy_case({24, 10}, 0));
  cases.push_back(cross_entropy_case({4, 5, 3, 6}, 0.1F));
  cases.push_back(mean_loss_case("binary cross entropy", binary_cross_entropy, [](double x, double t) {
    const double p = 1 / (1 + std::exp(-x));
    return -t * std::log(p) - (1 - t) * std::log(1 - p);
  }));
  cases.push_back(mean_loss_case("L1 loss", l1_loss, [](double x, double t) { return std::abs(x - t); }));
  cases.push_back(mean_loss_case("L2 loss", l2_loss, [](double x, double t) { return (x - t) * (x - t); }));
  return cases;
}

}  // namespace shohin::test
