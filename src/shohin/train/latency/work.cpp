#include "shohin/train/latency/work.h"

#include <algorithm>
#include <utility>

#include "shohin/core/compilation.h"
#include "shohin/devices/cpu.h"
#include "shohin/model/merge_branches.h"
#include "shohin/ops/elementwise.h"

namespace shohin {
namespace {

double real(Index i) { return static_cast<double>(i); }

double size_or_one(const Shape& shape, std::size_t axis) { return axis < shape.size() ? real(shape[axis]) : 1; }

void count_slow(const std::vector<Link>& links, StepWork& work) {
  constexpr std::array kSlow{"silu", "sigmoid", "softplus", "exp", "log", "tanh", "erf"};
  for (const Link& link : links) work.slow_stages += real(std::ranges::count(kSlow, link.op->name()));
}

void describe_convolution(const Step& step, StepWork& work) {
  using enum StepWork::Kind;
  const Node& node = *step.node;
  const Tensor& source = node.inputs[0];
  const Tensor& weight = node.inputs[1].node().inputs[0];
  work.is_rectified = is_rectified(source);
  work.macs = real(node.op->macs(node));
  work.weights = real(weight.elements());
  work.taps = real(weight.size(2) * weight.size(3));
  const double growth = work.height * work.width / real(source.size(2) * source.size(3));
  work.kind = growth > 1                                ? transposed
              : weight.size(1) == 1 && work.sources > 1 ? depthwise
              : growth == 1 && work.taps == 1           ? pointwise
              : growth == 1 && work.taps == 9           ? three_by_three
                                                        : dense;
  if (node.op->name() == "convolve_sparse") {
    work.kind = sparse;
    work.macs *= real(node.inputs[1].elements()) / std::exchange(work.weights, real(node.inputs[1].elements()));
  } else if (node.op->name() == "convolve_integers") {
    work.kind = work.kind == depthwise ? int8_depthwise : int8;
    work.sources = real(weight.size(growth > 1 ? 0 : 1));  // The source's own channels are this machine's words.
    if (work.kind == int8_depthwise) work.sources = work.targets;
    work.read = work.sources * real(source.size(2) * source.size(3)) / 4;
    if (!step.epilogue.empty() && step.epilogue.back().op->name() == "quantize") work.written /= 4;
  }
}

/// A concatenation moves only the parts that were not written in place.
double moved_by(const Compilation& compiled, const Step& step) {
  const MemoryPlan::Place whole = compiled.memory.places[step.outputs[0]];
  double moved = 0;
  for (std::size_t i = 0, offset = whole.offset; const Chain& part : step.inputs) {
    const Index elements = step.node->inputs[i++].elements();
    if (!part.is_plain() || compiled.memory.places[part.head.data].offset != offset) moved += real(elements);
    offset += elements * sizeof(float);
  }
  return moved;
}

StepWork describe(const Compilation& compiled, const Step& step) {
  const Node& node = *step.node;
  const Shape& shape = node.shapes[0];
  StepWork work{.sources = size_or_one(node.inputs[0].shape(), 1),
                .targets = size_or_one(shape, 1),
                .height = size_or_one(shape, 2),
                .width = size_or_one(shape, 3),
                .written = real(elements(shape)),
                .arena = static_cast<double>(compiled.memory.bytes[MemoryPlan::kArena]) / sizeof(float),
                .writing_stages = real(std::ssize(step.epilogue))};
  count_slow(step.epilogue, work);
  for (const Chain& chain : step.inputs) {
    work.reading_stages += real(std::ssize(chain.links)) + (chain.head.scale == kNoValue ? 0 : 1);
    count_slow(chain.links, work);
  }
  for (const ValueId v : step.reads()) work.read += real(compiled.program.values[v].tensor.elements());
  const Traits::Role role = node.op->traits().role;
  if (node.op->name().starts_with("convolve")) {
    work.read -= real(node.inputs[1].elements());  // How they are packed depends on the machine.
    describe_convolution(step, work);
  } else if (role == Traits::Role::concat) {
    work.read = work.written = moved_by(compiled, step);
  } else if (role == Traits::Role::kernel && node.op->name() != "quantize") {
    work.kind = StepWork::Kind::axis_map;
  }
  return work;
}

}  // namespace

std::vector<StepWork> work_of(const Graph& network) {
  const Compilation compiled(*open_inference_cpu({.threads = 1}), with_branches_merged(network).outputs,
                             {.zeros_are_final = true, .overlap = false}, Binding::live);
  std::vector<StepWork> steps;
  for (const std::vector<int>& wave : std::span(compiled.schedule.waves).subspan(compiled.schedule.setup_waves))
    steps.push_back(describe(compiled, compiled.program.steps[wave[0]]));
  return steps;
}

}  // namespace shohin
