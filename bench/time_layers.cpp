// Times the three passes of single convolutions, for layers.py. For each line of standard input, such as
//   batch in_channels height width out_channels kernel_y kernel_x stride dilation padding_y padding_x groups transposed
// it prints the median milliseconds of the forward pass, the input gradient and the weight gradient.
#include <algorithm>
#include <iostream>

#include "shohin/shohin.hpp"
#include "shohin/train/stopwatch.h"

using namespace shohin;

namespace {

/// The weights are inputs, so each run packs them, as in training.
double median_ms(const DevicePtr& device, const Tensor& output, const Tensors& inputs) {
  constexpr double kSeconds = 0.03;
  Plan plan = compile(device, {output}, {.mode = Mode::training});
  Random random(0, "values");
  for (const Tensor& in : inputs) {
    if (plan.reads(in)) plan.set(in, random.uniforms(in.elements(), -1, 1));
  }
  plan.run();
  std::vector<double> times;
  for (const Stopwatch total; times.size() < 3 || total.seconds() < kSeconds;) {
    const Stopwatch watch;
    plan.run();
    times.push_back(1e3 * watch.seconds());
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

}  // namespace

int main(int argc, char** argv) try {
  const DevicePtr device = open_cpu({.threads = argc > 1 ? std::stoi(argv[1]) : 0});
  for (Shape n(13); std::ranges::all_of(n, [](Index& number) { return bool{std::cin >> number}; });) {
    const ConvolutionOptions options{.stride = n[7], .padding = {n[9], n[10]}, .dilation = n[8], .groups = n[11]};
    const bool transposed = n[12] != 0;
    const Tensor x = input("x", {n[0], n[1], n[2], n[3]});
    const Tensor w = input("w", {n[transposed ? 1 : 4], n[transposed ? 4 : 1] / options.groups, n[5], n[6]});
    const Tensor y = (transposed ? transposed_convolution : convolution)(x, w, {}, options);
    const Tensor g = input("g", y.shape());
    const auto gradient = [&](int i) {
      return y.node().op->gradient({y.node().inputs, y, g, {i == 0, i == 1, false}})[i];
    };
    median_ms(device, y, {x, w});  // New threads take a while to find their cores.
    for (const Tensor& output : {y, gradient(0), gradient(1)}) std::cout << median_ms(device, output, {x, w, g}) << ' ';
    std::cout << '\n' << std::flush;
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
