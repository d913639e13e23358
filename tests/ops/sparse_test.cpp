#include "ops/cases.h"
#include "shohin/nn/layers.h"

namespace shohin::test {
namespace {

void prune(const Scope& s, Random& random, float keep) {
  for (const Parameter& p : s.parameters()) {
    Floats mask = random.uniforms(p.elements(), 0, 1);
    for (float& kept : mask) kept = kept < keep ? 1 : 0;
    p.rank() > 1 ? p.set_mask(mask) : p.write(random.uniforms(p.elements(), 0.5F, 1.5F));
  }
}

bool is_sparse_on(const DevicePtr& device, const Tensor& output) {
  const auto bytes = [&](bool final) { return compile(device, {output}, {.zeros_are_final = final}).memory_bytes(); };
  return bytes(true) != bytes(false);
}

TEST_CASE("layers that leave out their zeros give what dense ones do") {
  Random random(0, "sparse");
  int sparse = 0;
  constexpr int kRounds = 40;
  for (int round = 0; round < kRounds; ++round) {
    const Scope s(round);
    const bool pointwise = round % 3 == 0;
    const Index kernel = pointwise ? 1 : random.integer(1, 5);
    const Tensor x = random_parameter(random, {pointwise ? random.integer(1, 3) : 1, random.integer(12, 30),
                                               random.integer(1, 17), random.integer(1, 37)});
    const Tensor in = round % 2 == 0 ? relu(x) : x;
    Tensor y =
        conv_bn(s, in, random.integer(40, 70),
                {.kernel = kernel, .stride = pointwise ? 1 : random.integer(1, 2), .dilation = random.integer(1, 2)});
    y = round % 4 == 0   ? silu(y)
        : round % 4 == 1 ? global_average_pool(y)
                         : relu6(y + random_parameter(random, y.shape()));
    prune(s, random, round == 0 ? 0 : 0.04F);
    INFO(round);
    const Floats expected = eval(y);
    for (const DevicePtr& device : all_devices())
      CHECK(error_of(eval_all(device, {y}, {.zeros_are_final = true})[0], expected) < tolerance_on(device));
    sparse += is_sparse_on(open_cpu(), y) ? 1 : 0;
  }
  CHECK(sparse > kRounds / 2);
}

TEST_CASE("a linear layer leaves out its zeros too") {
  Random random(0, "sparse linear");
  const Scope s;
  const Tensor y = linear(s, random_parameter(random, {1, 400}), 96);
  prune(s, random, 0.05F);
  CHECK(is_sparse_on(open_cpu(), y));
  for (const DevicePtr& device : all_devices())
    CHECK(error_of(eval_all(device, {y}, {.zeros_are_final = true})[0], eval(y)) < tolerance_on(device));
}

}  // namespace
}  // namespace shohin::test
