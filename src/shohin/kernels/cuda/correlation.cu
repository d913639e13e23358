// The gradient of a convolution's weights, as an implicit matrix product: rows are the companion's channels, columns
// are the taps and source channels, and the depth runs over a phase's sites. The depth is long and the result small, so
// blocks split the depth between them, and a second kernel adds up their slots.
#include "shohin/kernels/cuda/convolution.cuh"
#include "shohin/kernels/cuda/product.cuh"
#include "shohin/kernels/cuda/record.h"

namespace shohin::kernels::cuda {
namespace {

// Squares of 32, 64 and 128. In each, a thread stages one patch of either factor.
using SmallSquare = Product<4, 1, 1, 4, 64>;
using MediumSquare = Product<4, 2, 2, 1, 32>;
using LargeSquare = Product<8, 2, 4, 1, 32>;

constexpr int kResidentThreads = 256;  // On a multiprocessor: each needs nearly all the registers that it may have.

struct CorrelationArguments {
  Inlet source, companion;
  Window window;
  Packing packing;
  float* partials;
  int steps, steps_per_slot;
  Divisor row_tiles, column_tiles, phases, groups;
  bool tf32;
};

/// A quad of the product's columns: four source channels at one tap.
struct Column {
  int down, across, source;
  bool exists;

  static SHOHIN_DEVICE Column at(int column, const Phase& phase, const Packing& packing) {
    const int source = packing.sources.take(column);
    return {column / phase.x.taps, column % phase.x.taps, source, column < phase.taps()};
  }
};

SHOHIN_DEVICE Four across_rows(const Patch<4, 1>& v, int e) {
  return {{v(0, 0, e), v(1, 0, e), v(2, 0, e), v(3, 0, e)}};
}

template <class Tile, bool kVector>
__global__ void __launch_bounds__(Tile::kThreads, kResidentThreads / Tile::kThreads)
    correlate(const CorrelationArguments __grid_constant__ a) {
  constexpr int kQuads = Tile::kDepth / 4;
  static_assert(Tile::kRows == Tile::kColumns && Tile::kRows / 4 * kQuads == Tile::kThreads);
  using Factor = Reading<4, 1, kVector>;
  struct Slice {
    Factor companion, source;
  };

  auto& factors = *static_cast<typename Tile::Factors*>(shared_memory());
  const Window& w = a.window;
  int slot = block_index();
  const int first_target = a.row_tiles.take(slot) * Tile::kRows;
  const int first_column = a.column_tiles.take(slot) * Tile::kColumns;
  const Phase phase = w.phase(a.phases.take(slot));
  const int group = a.groups.take(slot);
  if (first_column >= phase.taps() * a.packing.sources.value()) return;

  const int quad = thread_index() % kQuads;
  const int band = thread_index() / kQuads * 4;
  const int target = first_target + band;
  const Column column = Column::at(first_column + band, phase, a.packing);
  const int first_step = slot * a.steps_per_slot;

  const auto fetch = [&](int step) {
    Region<4, 1, kVector> companion{group * w.targets + target, w.targets - target, w.target_run};
    Region<4, 1, kVector> source{group * w.sources + column.source, column.exists ? w.sources - column.source : 0,
                                 w.source_run};
    SHOHIN_UNROLL for (int p = 0; p < Quad<kVector>::kPlaces; ++p) {
      const Site site = w.site(Quad<kVector>::element((first_step + step) * kQuads + quad, p));
      companion.quads[0].at[p] = w.target_offset(phase, site);
      source.quads[0].at[p] = w.source_offset(phase, site, column.down, column.across);
    }
    return Slice{Factor(a.companion.head, companion), Factor(a.source.head, source)};
  };
  // Any order of the depth will do if both factors share it. In this one, neighbouring lanes meet in no bank.
  const auto stage = [&](const Slice& slice) {
    const Patch<4, 1> left = slice.companion.finish(a.companion);
    SHOHIN_UNROLL for (int e = 0; e < 4; ++e) put(across_rows(left, e), a.tf32, &factors.left[e * kQuads + quad][band]);
    const Patch<4, 1> right = slice.source.finish(a.source);
    SHOHIN_UNROLL for (int e = 0; e < 4; ++e) {
      put(across_rows(right, e), a.tf32, &factors.right[e * kQuads + quad][band]);
    }
  };
  Tile tile;
  tile.multiply(factors, a.tf32, std::min(a.steps_per_slot, a.steps - first_step), fetch, stage);
  if (!Tile::has_sums()) return;

  float* const partials = a.partials + Index{slot} * a.packing.size;
  SHOHIN_UNROLL for (int q = 0; q < 2; ++q) {
    const Column to = Column::at(first_column + 4 * Tile::quad(q), phase, a.packing);
    SHOHIN_UNROLL for (int b = 0; b < Tile::kBands; ++b) {
      const int row = first_target + Tile::row(b);
      if (!to.exists || row >= w.targets) continue;
      const auto& sums = tile.sums[b];
      SHOHIN_UNROLL for (int e = 0; e < 4; ++e) {
        vector_at(partials + a.packing.offset(group, w.tap(phase, to.down, to.across), to.source + e, row)) = {
            {sums(0, q, e), sums(1, q, e), sums(2, q, e), sums(3, q, e)}};
      }
    }
  }
}

Index columns_of(const Window& w) { return w.y.most_taps() * w.x.most_taps() * round_up(w.sources, 4); }

Index tiles_of(const Window& w, Index side) {
  return w.groups * w.phases() * ceil_div(w.targets, side) * ceil_div(columns_of(w), side);
}

template <class Tile, bool kVector>
void record_squares(Recorder& recorder, const ConvolutionGradient& g, const Window& w) {
  constexpr Index kFewestSteps = 4;  // With fewer, a slot would cost more to write than to compute.
  const Packing packing(g.convolution.geometry);
  const Index tiles = tiles_of(w, Tile::kRows);
  const Index steps = ceil_div(quads_for(w.sites(), kVector), Tile::kDepth / 4);
  const Index resident = Index{kResidentThreads / Tile::kThreads} * recorder.gpu().multiprocessors;
  const Index steps_per_slot = std::max(kFewestSteps, ceil_div(steps, std::max<Index>(1, resident / tiles)));
  const Index slots = ceil_div(steps, steps_per_slot);
  const CorrelationArguments arguments{.source = Inlet(g.convolution.source),
                                       .companion = Inlet(g.companion),
                                       .window = w,
                                       .packing = packing,
                                       .partials = recorder.scratch<float>(slots * packing.size),
                                       .steps = narrow(steps),
                                       .steps_per_slot = narrow(steps_per_slot),
                                       .row_tiles = Divisor(ceil_div(w.targets, Tile::kRows)),
                                       .column_tiles = Divisor(ceil_div(columns_of(w), Tile::kColumns)),
                                       .phases = Divisor(w.phases()),
                                       .groups = Divisor(w.groups),
                                       .tf32 = recorder.gpu().tf32};
  Footprint footprint;
  footprint.read(g.convolution.source, Index{w.groups} * w.sources, w.source_run);
  footprint.read(g.companion, Index{w.groups} * w.targets, w.target_run);
  footprint.write(arguments.partials, slots * packing.size);
  recorder.launch(correlate<Tile, kVector>, {slots * tiles, Tile::kThreads, sizeof(typename Tile::Factors)}, arguments,
                  footprint);
  record_unpacking(recorder, g.convolution.geometry, arguments.partials, slots, g.weight_gradient);
}

void record_correlation(Recorder& recorder, const ConvolutionGradient& g) {
  constexpr Index kSitesPerBlock = 256;  // The least that is worth a large square.
  const Window w(g.convolution.geometry);
  if (!has_vectors(w, g)) return record_squares<SmallSquare, false>(recorder, g, w);
  const Index side = std::min<Index>(w.targets, columns_of(w));
  const Index large_blocks = tiles_of(w, LargeSquare::kRows) * w.sites() / kSitesPerBlock;
  if (side > MediumSquare::kRows && large_blocks >= recorder.gpu().multiprocessors)
    return record_squares<LargeSquare, true>(recorder, g, w);
  if (side > SmallSquare::kRows) return record_squares<MediumSquare, true>(recorder, g, w);
  record_squares<SmallSquare, true>(recorder, g, w);
}

}  // namespace

void record(Recorder& recorder, const ConvolutionGradient& g) {
  if (suits_depthwise(g.convolution.geometry)) return record_depthwise(recorder, g);
  record_correlation(recorder, g);  // First, in case the convolution writes over the companion.
  if (g.convolution.packed) record(recorder, g.convolution);
}

}  // namespace shohin::kernels::cuda
