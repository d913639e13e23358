#include "shohin/train/latency/board.h"

#include "shohin/core/blueprint.h"
#include "shohin/devices/cpu.h"
#include "shohin/model/merge_branches.h"
#include "shohin/model/summary.h"
#include "shohin/train/benchmark.h"
#include "shohin/train/latency/profile.h"

namespace shohin {

Board::Board(LatencyProfile profile) : profile_(std::make_shared<LatencyProfile>(std::move(profile))) {}

DevicePtr Board::device() const { return profile_ || device_ ? device_ : open_cpu({.threads = 1}); }

std::string Board::description() const { return profile_ ? profile_->device : device()->description(); }

double Board::latency(const Graph& network) const {
  if (profile_) return profile_->estimate(network);
  std::string shapes;
  for (const Tensor& t : ancestors(network.outputs)) shapes += to_string(t.shape());
  shapes += std::to_string(summarise(network.outputs).total.nonzero_macs) + (is_quantized(network) ? " int8" : "");
  double& seconds = (*measured_)[shapes];
  if (seconds == 0)
    seconds = benchmark(network, device(), {.input = network.inputs[0].shape(), .seconds = 0.1}).median_seconds;
  return seconds;
}

std::size_t Board::memory(const Graph& network) {
  const DevicePtr cpu = open_inference_cpu({.threads = 1});
  const Blueprint blueprint(cpu, with_branches_merged(network).outputs, SIZE_MAX);
  return blueprint.shared_bytes() + blueprint.make_plan(cpu).memory_bytes();
}

}  // namespace shohin
