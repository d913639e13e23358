// Chains that found no kernel to join.
#include "shohin/kernels/cuda/inlet.cuh"
#include "shohin/kernels/cuda/outlet.cuh"
#include "shohin/kernels/cuda/record.h"
#include "shohin/kernels/cuda/tasks.cuh"

namespace shohin::kernels::cuda {
namespace {

constexpr int kMapQuads = 4;  // A thread's: enough loads in flight to fill the memory bus.

struct MapArguments {
  Head source;
  Outlet outlet;
  int run;
  Divisor slots;
};

template <bool kVector>
__global__ void __launch_bounds__(kMaxThreads, kVector ? 3 : 2) map_channel(const MapArguments __grid_constant__ a) {
  int channel = block_index();
  const int slot = a.slots.take(channel);
  Region<1, kMapQuads, kVector> region{channel, 1, a.run};
  SHOHIN_UNROLL for (int q = 0; q < kMapQuads; ++q) {
    region.quads[q] = Quad<kVector>::within(a.run, (slot * kMapQuads + q) * block_size() + thread_index());
  }
  a.outlet.write_block(region, read(a.source, region), *static_cast<ChannelBoard*>(shared_memory()), slot);
}

/// A head alone on one channel, as in the hundreds of running averages that end a step.
struct BlendTask {
  Head source;
  float* result;
  int run;
};

SHOHIN_DEVICE void compute(const BlendTask& task, int quad) {
  const Region<1, 1, false> region{0, 1, task.run, {Quad<false>::within(task.run, quad)}};
  region.store(read(task.source, region), task.result);
}

}  // namespace

void record(Recorder& recorder, const Map& map) {
  Footprint footprint;
  footprint.read(map.source, map.channels, map.run);
  std::span<const Stage> tail = map.source;
  const Head head = Head::take_from(tail);
  Sink sink = map.sink;
  sink.stages.insert(sink.stages.begin(), tail.begin(), tail.end());
  if (map.channels == 1 && sink.stages.empty()) {
    footprint.write(map.sink.data, map.run);
    return add_task(recorder, BlendTask{head, sink.data, narrow(map.run)}, quads_for(map.run, false), footprint);
  }

  const bool vector = map.run % 4 == 0 && is_aligned(map.source) && is_aligned(map.sink);
  const Index busy = ceil_div(quads_for(map.run, vector), kMapQuads);
  const Index threads = block_for(busy);
  const Index slots = ceil_div(busy, threads);
  const MapArguments arguments{head, Outlet(recorder, sink, map.channels, map.run, slots, footprint), narrow(map.run),
                               Divisor(slots)};
  recorder.launch(vector ? map_channel<true> : map_channel<false>,
                  {map.channels * slots, threads, sizeof(ChannelBoard)}, arguments, footprint);
  arguments.outlet.finish(recorder, sink);
}

}  // namespace shohin::kernels::cuda
