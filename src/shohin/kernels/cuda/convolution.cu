// Convolution as an implicit matrix product: rows are target channels, columns are the sites of a phase, and the depth
// runs over its taps and the source channels. Sources pass through their chain on the way into shared memory.
#include "shohin/kernels/cuda/convolution.cuh"
#include "shohin/kernels/cuda/outlet.cuh"
#include "shohin/kernels/cuda/product.cuh"
#include "shohin/kernels/cuda/record.h"

namespace shohin::kernels::cuda {
namespace {

/// 16, 32 or 64 target channels by 128 sites. Each of four warps stages one quad of the depth, a lane one of sites.
template <int kThreadRows>
using ConvolutionTile = Product<kThreadRows, 1, 4, 1, 16>;

template <class Tile>
struct ConvolutionShared {
  typename Tile::Factors factors;
  Board<Tile::kRows, Tile::kThreads / kWarpSize> board;
};

struct ConvolutionArguments {
  Inlet source;
  Outlet outlet;
  Window window;
  Packing packing;
  const float* packed;
  Divisor row_tiles, column_tiles, slots;
  bool tf32;
};

/// A position along the depth.
struct Cursor {
  int down = 0, across = 0, source = 0;

  SHOHIN_DEVICE void advance(int by, const Phase& phase, int sources) {
    source += by;
    SHOHIN_KEEP_LOOP for (; source >= sources; source -= sources) {
      if (++across < phase.x.taps) continue;
      across = 0;
      ++down;
    }
  }
};

/// The blocks whose registers fit on a multiprocessor without a spill.
template <class Tile, bool kVector>
constexpr int kResidentBlocks = !kVector || Tile::kRows > 32 ? 2 : 3;

template <class Tile, bool kVector>
__global__ void __launch_bounds__(Tile::kThreads, (kResidentBlocks<Tile, kVector>))
    convolve(const ConvolutionArguments __grid_constant__ a) {
  constexpr int kPlaces = Quad<kVector>::kPlaces;
  constexpr int kRowQuads = Tile::kRows / 4;
  constexpr int kWeightQuads = ceil_div(Tile::kRows, kWarpSize);  // A lane's share of its warp's four rows of weights.
  using Sources = Reading<4, 1, kVector>;
  struct Slice {
    Sources sources;
    Four weights[kWeightQuads];
  };

  auto& shared = *static_cast<ConvolutionShared<Tile>*>(shared_memory());
  const Window& w = a.window;
  int group = block_index();
  const int first_target = a.row_tiles.take(group) * Tile::kRows;  // Blocks that share their sources start together.
  const int slot = a.slots.take(group);
  int phase_index = slot;
  const int first_quad = a.column_tiles.take(phase_index) * (Tile::kColumns / 4);
  const Phase phase = w.phase(phase_index);

  Site sites[kPlaces];
  SHOHIN_UNROLL for (int p = 0; p < kPlaces; ++p) {
    sites[p] = w.site(Quad<kVector>::element(first_quad + lane_index(), p));
  }
  const int first_k = 4 * warp_index();
  Cursor at{.source = first_k - Tile::kDepth};

  const auto fetch = [&](int /*step*/) {
    at.advance(Tile::kDepth, phase, a.packing.sources.value());
    const bool within = at.down < phase.y.taps;
    Region<4, 1, kVector> region{group * w.sources + at.source, within ? w.sources - at.source : 0, w.source_run};
    SHOHIN_UNROLL for (int p = 0; p < kPlaces; ++p) {
      region.quads[0].at[p] = w.source_offset(phase, sites[p], at.down, at.across);
    }
    Slice slice{Sources(a.source.head, region), {}};
    SHOHIN_UNROLL for (int i = 0; i < kWeightQuads; ++i) {
      const int quad = i * kWarpSize + lane_index();
      const int target = first_target + quad % kRowQuads * 4;
      if (!within || quad >= Tile::kRows || target >= w.targets) continue;
      const int tap = w.tap(phase, at.down, at.across);
      slice.weights[i] = vector_at(a.packed + a.packing.offset(group, tap, at.source + quad / kRowQuads, target));
    }
    return slice;
  };
  const auto stage = [&](const Slice& slice) {
    SHOHIN_UNROLL for (int i = 0; i < kWeightQuads; ++i) {
      const int quad = i * kWarpSize + lane_index();
      if (quad < Tile::kRows)
        put(slice.weights[i], a.tf32, &shared.factors.left[first_k + quad / kRowQuads][quad % kRowQuads * 4]);
    }
    const Patch<4, 1> v = slice.sources.finish(a.source);
    SHOHIN_UNROLL for (int r = 0; r < 4; ++r) {
      put(v.quads[r][0], a.tf32, &shared.factors.right[first_k + r][4 * lane_index()]);
    }
  };
  Tile tile;
  const int depth = phase.taps() * a.packing.sources.value();
  tile.multiply(shared.factors, a.tf32, (depth + Tile::kDepth - 1) / Tile::kDepth, fetch, stage);

  const int first_channel = group * w.targets + first_target;
  const int rows = std::min(w.targets - first_target, +Tile::kRows);
  Region<Tile::kBandRows, 2, kVector> region{.run = w.target_run};
  SHOHIN_UNROLL for (int q = 0; q < 2; ++q) {
    region.quads[q] =
        Quad<kVector>::number(first_quad + Tile::quad(q), [&](int i) { return w.target_offset(phase, w.site(i)); });
  }
  SHOHIN_UNROLL for (int b = 0; b < Tile::kBands; ++b) {
    region.channel = first_channel + Tile::row(b);
    region.channels = rows - Tile::row(b);
    a.outlet.write<Tile::kTeam>(region, tile.sums[b], shared.board, Tile::row(b));
  }
  a.outlet.publish(shared.board, first_channel, rows, slot);
}

/// Of every height: the blocks that write one target channel.
Index slots_of(const Window& w) { return w.phases() * ceil_div(w.sites(), ConvolutionTile<2>::kColumns); }

template <class Tile, bool kVector>
void record_tiles(Recorder& recorder, const Convolution& c, const Window& w) {
  const Packing packing(c.geometry);
  const Index row_tiles = ceil_div(w.targets, Tile::kRows);
  const Index slots = slots_of(w);
  Footprint footprint;
  footprint.read(c.source, Index{w.groups} * w.sources, w.source_run);
  footprint.read(c.packed, packing.size);
  const ConvolutionArguments arguments{
      .source = Inlet(c.source),
      .outlet = Outlet(recorder, c.sink, Index{w.groups} * w.targets, w.target_run, slots, footprint),
      .window = w,
      .packing = packing,
      .packed = c.packed,
      .row_tiles = Divisor(row_tiles),
      .column_tiles = Divisor(slots / w.phases()),
      .slots = Divisor(slots),
      .tf32 = recorder.gpu().tf32};
  recorder.launch(convolve<Tile, kVector>,
                  {w.groups * slots * row_tiles, Tile::kThreads, sizeof(ConvolutionShared<Tile>)}, arguments,
                  footprint);
  arguments.outlet.finish(recorder, c.sink);
}

}  // namespace

void record(Recorder& recorder, const Convolution& c) {
  if (suits_depthwise(c.geometry)) return record_depthwise(recorder, {c});
  const Window w(c.geometry);
  if (!has_vectors(w, {c})) return record_tiles<ConvolutionTile<4>, false>(recorder, c, w);
  // A taller tile stages the sources less often, but is no use if it is half empty or leaves multiprocessors idle.
  const auto suits = [&](Index rows) {
    return w.targets > rows / 2 && w.groups * slots_of(w) * ceil_div(w.targets, rows) >= recorder.gpu().multiprocessors;
  };
  if (suits(ConvolutionTile<8>::kRows)) return record_tiles<ConvolutionTile<8>, true>(recorder, c, w);
  if (suits(ConvolutionTile<4>::kRows)) return record_tiles<ConvolutionTile<4>, true>(recorder, c, w);
  record_tiles<ConvolutionTile<2>, true>(recorder, c, w);
}

}  // namespace shohin::kernels::cuda
