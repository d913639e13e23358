// Whole networks beside the CPU. These run on the emulator and on a real GPU.
#include "runtime/fixtures.h"
#include "shohin/nn/layers.h"
#include "shohin/nn/losses.h"
#include "shohin/optim/optimizer.h"

namespace shohin::test {
namespace {

/// Learns which of three channels is the brightest, with every kind of kernel.
class Training {
 public:
  explicit Training(Index batch)
      : images_(input("images", {batch, 3, 6, 6})),
        labels_(input("labels", {batch})),
        loss_(cross_entropy(network(Scope(1), images_), labels_)),
        optimizer_(loss_, {.method = OptimizerOptions::Method::sgd, .weight_decay = 0.01F, .clip_norm = 1}) {}

  /// Takes further steps, and returns the losses of all so far.
  Floats run(const DevicePtr& device, int steps) {
    Plan plan = compile(device, optimizer_.with_step({loss_}), {.mode = Mode::training});
    plan.resume_after(std::ssize(losses_));
    for (int step = 0; step < steps; ++step) {
      Floats pixels = random_.uniforms(images_.elements(), -1, 1);
      Floats labels;
      for (Index image = 0; image < labels_.elements(); ++image) {
        labels.push_back(static_cast<float>(image % 3));
        for (float& pixel : std::span(pixels).subspan((image * 3 + image % 3) * 36, 36)) pixel += 1;
      }
      plan.set(images_, pixels);
      plan.set(labels_, labels);
      optimizer_.step(plan, 0.1F);
      losses_.push_back(plan.item(loss_));
    }
    return losses_;
  }

 private:
  static Tensor network(const Scope& s, Tensor x) {
    x = relu(conv_bn(s / "stem", x, 6, {.kernel = 3}));
    const Tensor narrow = relu6(batch_norm(s / "bn", depthwise(s / "dw", x, {.kernel = 3, .stride = 2})));
    const Tensor both = concat({conv_bn(s / "pw", narrow, 4), max_pool(x)});
    x = silu(x + transposed_conv(s / "up", both, 6, {.kernel = 3, .stride = 2, .bias = true}));
    return linear(s / "head", dropout(s / "dropout", global_average_pool(x), 0.1F), 3);
  }

  Random random_{0, "batches"};
  Tensor images_, labels_, loss_;
  Optimizer optimizer_;
  Floats losses_;
};

TEST_CASE("a small network trains to the CPU's loss") {
  for (Index batch = 6; const DevicePtr& device : all_devices()) {
    batch = batch == 6 ? 12 : 6;  // With vectors and without.
    INFO(device->description(), " at batch ", batch);
    const Floats expected = Training(batch).run(open_cpu(), 20);
    CHECK(expected.back() < 0.2 * expected.front());
    CHECK(error_of(Training(batch).run(device, 20), expected) < tolerance_on(device));
  }
}

TEST_CASE("training gives the same bits each time, whatever the order of threads and branches") {
  for (const DevicePtr& device : all_devices()) CHECK(Training(32).run(device, 2) == Training(32).run(device, 2));
}

TEST_CASE("weights, statistics and the optimiser's state follow a training from device to device") {
  const DevicePtr& gpu = all_devices()[0];
  Training moving(8);
  moving.run(open_cpu(), 2);
  moving.run(gpu, 2);
  CHECK(error_of(moving.run(open_cpu(), 2), Training(8).run(open_cpu(), 6)) < tolerance_on(gpu));
}

TEST_CASE("the C API gives the CPU's answers on a GPU, in each of a model's contexts") {
  const Model model = model_from_zoo("snas:4@1-1-1");
  const Encoded first(photo({40, 30}, 1), SHOHIN_NV12);
  const Encoded second(photo({40, 30}, 2), SHOHIN_RGB);
  const ContextHandle on_cpu = context_for(open(model));
  ModelHandle on_gpu = open(model, {.device = "cuda", .precision = "fp32"});
  const std::array contexts{context_for(on_gpu), context_for(on_gpu)};
  on_gpu.reset();
  CHECK(error_of(output_for(contexts[0], first.frame), output_for(on_cpu, first.frame)) < 1e-4);
  CHECK(error_of(output_for(contexts[1], second.frame), output_for(on_cpu, second.frame)) < 1e-4);
}

}  // namespace
}  // namespace shohin::test
