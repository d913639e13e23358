// Writes the weights, batch and results of one forward and backward pass, for parity.py to repeat in PyTorch.
#include "shohin/core/error.h"
#include "shohin/core/plan.h"
#include "shohin/devices/cpu.h"
#include "shohin/model/safetensors.h"
#include "shohin/nn/losses.h"
#include "shohin/nn/zoo.h"
#include "shohin/ops/gradient.h"

using namespace shohin;

namespace {

/// Records the input of each op that branches on its values. A plan of their own computes them, because asking
/// for them would change how the step under test is fused.
void record_branch_points(const Tensor& loss, Safetensors& file) {
  Tensors inputs;
  for (const Tensor& t : ancestors({loss})) {
    const auto& op = t.node().op;
    if (op && (op->name().starts_with("relu") || op->name() == "max_pool")) inputs.push_back(t.node().inputs[0]);
  }
  Plan plan = compile(open_cpu(), inputs, {.mode = Mode::training});
  plan.run();
  for (std::size_t i = 0; i < inputs.size(); ++i)
    file.tensors[fmt::format("branch.{}", i)] = {inputs[i].shape(), plan.get(inputs[i])};
}

Safetensors record_step(const ZooNetwork& zoo, Index size, Index batch) {
  const Graph network = zoo.build(3, size, size, zoo.dense ? 1 : 10);
  Parameters parameters = network.parameters();
  std::erase_if(parameters, [](const Parameter& p) { return p.kind() == Parameter::Kind::constant; });
  Random random(0, "step");
  Safetensors file;
  const auto given = [&](const std::string& name, const Shape& shape, const std::vector<float>& values) {
    file.tensors[name] = {shape, values};
    return constant(shape, values);
  };

  const Tensor output =
      network({given("images", {batch, 3, size, size}, random.uniforms(batch * 3 * size * size, -2, 2))})[0];
  std::vector<float> labels(batch);
  for (float& label : labels) label = static_cast<float>(random.integer(0, 9));
  const Tensor loss = zoo.dense
                          ? l2_loss(output, given("targets", output.shape(), random.uniforms(output.elements(), 0, 1)))
                          : cross_entropy(output, given("targets", {batch}, labels));
  const Tensors gradients = grad(loss, {parameters.begin(), parameters.end()});

  Tensors outputs{loss, output};
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const Parameter& p = parameters[i];
    // Batch norm starts at ones and zeros, which would hide a mistake in their use.
    if (p.rank() == 1)
      p.write(p.name().ends_with("bias") ? random.uniforms(p.elements(), -0.2F, 0.2F)
                                         : random.uniforms(p.elements(), 0.5F, 1.5F));
    file.tensors[fmt::format("before.{}", i)] = {p.shape(), p.read()};
    if (p.trainable()) outputs.push_back(gradients[i]);
  }
  Plan plan = compile(open_cpu(), outputs, {.mode = Mode::training});
  plan.run();
  file.tensors["loss"] = {{}, plan.get(loss)};
  file.tensors["output"] = {output.shape(), plan.get(output)};
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const Parameter& p = parameters[i];
    file.tensors[fmt::format("result.{}", i)] = {p.shape(), p.trainable() ? plan.get(gradients[i]) : p.read()};
  }
  record_branch_points(loss, file);
  return file;
}

}  // namespace

int main(int argc, char** argv) try {
  const auto zoo = argc == 5 ? find_in_zoo(argv[1]) : std::nullopt;
  if (!zoo) throw InputError("usage: record_step ZOO_NAME SIZE BATCH OUT.safetensors");
  write_file_atomically(argv[4], encode(record_step(*zoo, std::stoi(argv[2]), std::stoi(argv[3]))));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
