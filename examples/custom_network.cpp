// A network of your own, and the loop that trains it. Give a file name to save the model.
#include "shohin/shohin.hpp"

using namespace shohin;

namespace {

Tensor block(const Scope& s, Tensor x, Index channels, Index stride) {
  x = relu6(batch_norm(s / "bn1", depthwise(s / "dw", x, {.kernel = 3, .stride = stride})));
  return relu6(batch_norm(s / "bn2", conv(s / "pw", x, channels)));
}

Tensor network(const Scope& s, const Tensor& images, Index classes) {
  Tensor x = silu(conv_bn(s / "stem", images, 16, {.kernel = 3}));
  x = block(s / "down", x, 48, 2);
  x = x + block(s / "residual", x, 48, 1);
  return linear(s / "head", dropout(s / "dropout", global_average_pool(x), 0.1F), classes);
}

}  // namespace

int main(int argc, char** argv) try {
  constexpr Index kBatch = 32;
  constexpr Index kSteps = 600;
  const Dataset data = open_dataset("builtin:digits");
  const Preprocessing preprocessing{.size = {8, 8}, .channels = 1, .normalisation = {{0.3F}, {0.4F}}};
  const ImageCache train_images(data.splits[kTrain], preprocessing);
  Batcher batcher(train_images, kBatch, {.shift = 1});

  // Calls record a graph. Nothing runs until it is compiled.
  const ImageBatch batch(preprocessing, kBatch);
  const Tensor labels = input("labels", {kBatch});
  const Tensor logits = network(Scope(), batch.images, 10);
  const Tensor loss = cross_entropy(logits, labels);
  Optimizer optimizer(loss, {.weight_decay = 0.05F});
  const DevicePtr cpu = open_cpu();
  Plan plan = compile(cpu, optimizer.with_step({loss}), {.mode = Mode::training});

  const RateSchedule schedule{.peak = 0.02F, .warmup = 0.1};
  for (Index step = 0; step < kSteps; ++step) {
    const Batch& next = batcher.at(step);
    plan.set(batch.pixels, next.pixels);
    plan.set(batch.settings, as_floats(next.settings));
    plan.set(labels, next.tasks[0].values);
    optimizer.step(plan, schedule.at(static_cast<double>(step) / kSteps));
    if (step % 100 == 0) fmt::print("step {:3}  loss {:.3f}\n", step, plan.item(loss));
  }

  const Model model{"custom", {{batch.images}, {logits}}, preprocessing, data.tasks, data.cut};
  const Scores scores = score(model, ImageCache(data.splits[kTest], preprocessing), cpu);
  fmt::print("test accuracy {:.1f}%\n", 100 * scores.tasks[0].metrics()[0].value);
  if (argc > 1) save_model(model, argv[1]);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
