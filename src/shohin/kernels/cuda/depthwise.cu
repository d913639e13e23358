// Depthwise convolution and the gradient of its weights, in one pass. A block takes a tile of one channel through the
// source's chain into shared memory, padding included. Every tap is then a constant offset, so one kernel serves all
// sizes, strides and dilations, and each value that it loads serves both results.
#include "shohin/kernels/cuda/convolution.cuh"
#include "shohin/kernels/cuda/outlet.cuh"

namespace shohin::kernels::cuda {
namespace {

constexpr int kTileQuads = 4;  // A thread's.
constexpr int kMaxTaps = 128;

/// The staged tile follows it.
struct alignas(sizeof(Four)) DepthwiseShared {
  ChannelBoard board;
  float weights[kMaxTaps];
  float tap_sums[kMaxTaps][kMaxThreads / kWarpSize];
};

/// A tile's targets. In shared memory its sources lie as [y][x][image].
struct TileShape {
  Index images, height, width;

  Index targets() const { return images * height * width; }
  static Index extent(const WindowAxis& axis, Index targets) {
    return (targets - 1) * axis.stride + (axis.most_taps() - 1) * std::abs(axis.reach) + 1;
  }
  Index sources(const Window& w) const { return images * extent(w.y, height) * extent(w.x, width); }
  Index shared_bytes(const Window& w) const { return sizeof(DepthwiseShared) + sources(w) * sizeof(float); }
  bool fits(const Window& w) const {
    return targets() <= Index{4} * kTileQuads * kMaxThreads && shared_bytes(w) <= Index{kMaxSharedBytes};
  }
  Index per_channel(const Window& w) const {
    return w.phases() * ceil_div(w.y.steps.value(), height) * ceil_div(w.x.steps.value(), width) * w.lane_groups *
           (w.lanes.value() / images);
  }
};

constexpr Index kFewestImages = 16;  // Half a cache line.

/// The largest tile that fits, for the smallest share of border, but not so large that multiprocessors stay idle.
TileShape choose_tile(const Window& w, const Gpu& gpu) {
  constexpr Index kWorthSplitting = 1024;
  TileShape t{w.lanes.value(), w.y.steps.value(), w.x.steps.value()};
  while (!t.fits(w) || (t.targets() > kWorthSplitting && w.groups * t.per_channel(w) < gpu.multiprocessors)) {
    if (t.images > kFewestImages) {
      t.images /= 2;
    } else {
      Index& longer = t.height >= t.width ? t.height : t.width;
      longer = ceil_div(longer, 2);
    }
  }
  return t;
}

struct DepthwiseArguments {
  Inlet source, companion;
  Outlet outlet;
  Window window;
  const float* weights;  // Null if only their gradient is wanted.
  float* partials;       // Of that gradient, [slot][channel][tap]. Null if it is not.
  Divisor images, width, staged_width;
  int height, staged_size;
  Divisor slots, slices, tiles_across, tiles_down, lane_groups;
};

/// A block's tile.
struct Tile {
  int channel, slot;
  Phase phase;
  Site first;     // Target.
  int top, left;  // The first staged source, as seen from the first target's first tap.

  SHOHIN_DEVICE explicit Tile(const DepthwiseArguments& a) : channel(block_index()), slot(a.slots.take(channel)) {
    int rest = slot;
    first.lane = a.slices.take(rest) * a.images.value();
    first.x = a.tiles_across.take(rest) * a.width.value();
    first.y = a.tiles_down.take(rest) * a.height;
    first.group = a.lane_groups.take(rest);
    phase = a.window.phase(rest);
    top = std::min(0, (phase.y.taps - 1) * a.window.y.reach);
    left = std::min(0, (phase.x.taps - 1) * a.window.x.reach);
  }
};

template <bool kVector>
SHOHIN_DEVICE void stage_sources(const DepthwiseArguments& a, const Tile& tile, float* staged) {
  const Window& w = a.window;
  const int top = tile.first.y * w.y.stride + tile.phase.y.origin + tile.top;
  const int left = tile.first.x * w.x.stride + tile.phase.x.origin + tile.left;
  const auto locate = [&](int i) {
    if (i >= a.staged_size) return kOutside;
    const int image = a.images.take(i);
    const int x = a.staged_width.take(i);
    return w.source_offset({tile.first.group, top + i, left + x, tile.first.lane + image});
  };
  for (int quad = thread_index(); Quad<kVector>::element(quad, 0) < a.staged_size; quad += kTileQuads * block_size()) {
    Region<1, kTileQuads, kVector> region{tile.channel, 1, w.source_run};
    SHOHIN_UNROLL for (int q = 0; q < kTileQuads; ++q) {
      region.quads[q] = Quad<kVector>::number(quad + q * block_size(), locate);
    }
    const auto v = read(a.source, region);
    SHOHIN_UNROLL for (int q = 0; q < kTileQuads; ++q) {
      Quad<kVector>::within(a.staged_size, quad + q * block_size()).store(v.quads[0][q], staged);
    }
  }
}

/// A thread's targets, and where the first tap of each finds its source in shared memory.
template <bool kVector>
struct Targets {
  Region<1, kTileQuads, kVector> region;
  int origins[kTileQuads][Quad<kVector>::kPlaces];

  SHOHIN_DEVICE Targets(const DepthwiseArguments& a, const Tile& tile) : region{tile.channel, 1, a.window.target_run} {
    const Window& w = a.window;
    SHOHIN_UNROLL for (int q = 0; q < kTileQuads; ++q) {
      SHOHIN_UNROLL for (int p = 0; p < Quad<kVector>::kPlaces; ++p) {
        int y = Quad<kVector>::element(q * block_size() + thread_index(), p);
        const int image = a.images.take(y);
        const int x = a.width.take(y);
        const Site site{tile.first.group, tile.first.y + y, tile.first.x + x, tile.first.lane + image};
        region.quads[q].at[p] = y < a.height ? w.target_offset(tile.phase, site) : kOutside;
        const int row = std::min(y, a.height - 1) * w.y.stride - tile.top;
        origins[q][p] = (row * a.staged_width.value() + x * w.x.stride - tile.left) * a.images.value() + image;
      }
    }
  }

  SHOHIN_DEVICE Patch<1, kTileQuads> sources(const float* tap) const {
    Patch<1, kTileQuads> v;
    if constexpr (kVector) {
      SHOHIN_UNROLL for (int q = 0; q < kTileQuads; ++q) v.quads[0][q] = vector_at(tap + origins[q][0]);
    } else {
      v.for_each([&](int, int q, int e) { v(0, q, e) = tap[origins[q][e]]; });
    }
    return v;
  }
};

template <bool kVector>
__global__ void __launch_bounds__(kMaxThreads, kVector ? 3 : 2)
    convolve_depthwise(const DepthwiseArguments __grid_constant__ a) {
  auto& shared = *static_cast<DepthwiseShared*>(shared_memory());
  auto* const staged = reinterpret_cast<float*>(&shared + 1);
  const Window& w = a.window;
  const Tile tile(a);
  const int taps = w.y.kernel * w.x.kernel;
  const int warps = block_size() / kWarpSize;
  for (int tap = thread_index(); tap < taps; tap += block_size()) {
    shared.weights[tap] = a.weights ? a.weights[tile.channel * taps + tap] : 0;
    for (int warp = 0; a.partials && warp < warps; ++warp) shared.tap_sums[tap][warp] = 0;  // Other phases' stay so.
  }
  if (tile.phase.taps() > 0) stage_sources<kVector>(a, tile, staged);
  const Targets<kVector> targets(a, tile);
  Patch<1, kTileQuads> companion{};
  if (a.partials) companion = read(a.companion, targets.region);
  __syncthreads();

  Patch<1, kTileQuads> sums{};
  for (int down = 0; down < tile.phase.y.taps; ++down) {
    for (int across = 0; across < tile.phase.x.taps; ++across) {
      const int tap = w.tap(tile.phase, down, across);
      const int pixel = down * w.y.reach * a.staged_width.value() + across * w.x.reach;
      const auto v = targets.sources(staged + pixel * a.images.value());
      const float weight = shared.weights[tap];
      v.for_each([&](int, int q, int e) { sums(0, q, e) += weight * v(0, q, e); });
      if (!a.partials) continue;
      float products = 0;
      v.for_each([&](int, int q, int e) { products += companion(0, q, e) * v(0, q, e); });
      products = team_sum(products, kWarpSize);
      if (lane_index() == 0) shared.tap_sums[tap][warp_index()] = products;
    }
  }
  if (a.weights) a.outlet.write_block(targets.region, sums, shared.board, tile.slot);
  if (!a.partials) return;

  __syncthreads();
  for (int tap = thread_index(); tap < taps; tap += block_size()) {
    float total = 0;
    for (int warp = 0; warp < warps; ++warp) total += shared.tap_sums[tap][warp];
    a.partials[(Index{tile.slot} * w.groups + tile.channel) * taps + tap] = total;
  }
}

}  // namespace

bool suits_depthwise(const ConvolutionGeometry& g) {
  return is_depthwise(g) && g.taps() <= kMaxTaps && TileShape{kFewestImages, 1, 1}.fits(Window(g));
}

void record_depthwise(Recorder& recorder, const ConvolutionGradient& g) {
  const Convolution& c = g.convolution;
  const Window w(c.geometry);
  const TileShape tile = choose_tile(w, recorder.gpu());
  const Index slots = tile.per_channel(w);
  const Index weights = w.groups * c.geometry.taps();
  float* const partials = g.weight_gradient ? recorder.scratch<float>(slots * weights) : nullptr;

  Footprint footprint;
  footprint.read(c.source, w.groups, w.source_run);
  footprint.read(g.companion, w.groups, w.target_run);
  footprint.read(c.packed, weights);
  footprint.write(partials, slots * weights);
  const DepthwiseArguments arguments{.source = Inlet(c.source),
                                     .companion = Inlet(g.companion),
                                     .outlet = Outlet(recorder, c.sink, w.groups, w.target_run, slots, footprint),
                                     .window = w,
                                     .weights = c.packed,
                                     .partials = partials,
                                     .images = Divisor(tile.images),
                                     .width = Divisor(tile.width),
                                     .staged_width = Divisor(TileShape::extent(w.x, tile.width)),
                                     .height = narrow(tile.height),
                                     .staged_size = narrow(tile.sources(w)),
                                     .slots = Divisor(slots),
                                     .slices = Divisor(w.lanes.value() / tile.images),
                                     .tiles_across = Divisor(ceil_div(w.x.steps.value(), tile.width)),
                                     .tiles_down = Divisor(ceil_div(w.y.steps.value(), tile.height)),
                                     .lane_groups = Divisor(w.lane_groups)};
  const bool vector = has_vectors(w, g);
  // A stride leaves more sources than targets, and staging them is then most of the work.
  const Index threads = block_for(ceil_div(std::max(tile.targets(), tile.sources(w) / 2), Index{4} * kTileQuads));
  recorder.launch(vector ? convolve_depthwise<true> : convolve_depthwise<false>,
                  {w.groups * slots, threads, static_cast<std::size_t>(tile.shared_bytes(w))}, arguments, footprint);
  arguments.outlet.finish(recorder, c.sink);
  if (partials) record_unpacking(recorder, c.geometry, partials, slots, g.weight_gradient);
}

}  // namespace shohin::kernels::cuda
