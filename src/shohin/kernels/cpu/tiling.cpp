#include "shohin/kernels/cpu/tiling.h"

#include <limits>

#include "shohin/kernels/cpu/zero_skipping.h"

namespace shohin::kernels::cpu {
namespace {

// Cache sizes in floats, at the small end of current processors.
constexpr double kFirstLevel = 8 * 1024;
constexpr double kSecondLevel = 64 * 1024;
constexpr double kThirdLevel = 1024 * 1024;  // A core's share.

// Costs in cycles.
constexpr double kStagedVector = 3;   // Through a chain, into or out of a grid.
constexpr double kSpilledVector = 1;  // More, if the tile exceeds the first-level cache.
constexpr double kRunStart = 20;      // To start on a new run of memory.
constexpr double kForeignVector = 3;  // More again, if another core wrote it.
constexpr double kEvictedVector = 6;  // More again, if the tile is too large to be prefetched.
constexpr double kTileStart = 300;
constexpr double kWeight = 0.1;         // To stream one weight in, once per tile.
constexpr double kDistantWeight = 0.4;  // The same from beyond the second-level cache.
constexpr double kLaneSum = 2;          // To finish one dot product.
constexpr double kSlotWeight = 0.5;     // To clear one weight's gradient in a slot and add it up again.

constexpr Index kWinogradTargets = 96;  // In one block: enough to pay for reading the transformed sources again.

/// Sizes that cut `size` evenly into multiples of `grain`, each about two thirds of the one before.
std::vector<Index> even_cuts(Index size, Index grain, Index largest) {
  std::vector<Index> cuts;
  for (Index parts = ceil_div(size, largest);; parts = std::max(parts + 1, parts * 4 / 3 / 2 * 2)) {
    const Index cut = round_up(ceil_div(size, parts), grain);
    if (cuts.empty() || cut < cuts.back()) cuts.push_back(cut);
    if (cut <= grain) return cuts;
  }
}

class Search {
 public:
  Search(const Machine& machine, const ConvolutionWork& work)
      : machine_(machine),
        work_(work),
        lanes_(machine.simd.lanes),
        taps_(work.taps),
        sums_(std::max<Index>(1, work.integer_sums)),
        unfolded_y_(work.y.unfolded().source),
        unfolded_x_(work.x.unfolded().source) {
    // A column of the register tile, over this many sources and their taps, fits the first-level cache.
    const Index most = std::min<Index>(256, static_cast<Index>(kFirstLevel) / (machine.simd.tile_vectors * lanes_));
    const Index deepest = work.winograd ? most : std::clamp<Index>(288 * work.target_phases() / taps_, 1, most * 3 / 2);
    // Integers are summed in one go, to stay exact.
    base_.source_block = work.integer_sums ? work.sources : ceil_div(work.sources, ceil_div(work.sources, deepest));
    // Transposing pays once it is shared by enough rows, and the targets fill the register tile.
    base_.outer_products = work.correlates && work.targets >= std::max(2 * kChunk, 3 * lanes_) &&
                           work.sources * taps_ >= 32 * work.target_phases();
    // A product walks all its sources side by side. The hardware's prefetchers follow a few dozen, and the caches hold
    // more only if they are short. Otherwise a staged copy, which reads one after the other, is quicker.
    // One image's tensor is fresh in the cache, and a batch's pays for a copy unless few targets would read that.
    const Index most_in_place = work.batch == 1 ? kCachedFloats : work.targets <= 64 ? kCachedFloats / 4 : 0;
    const bool is_cached = work.source_run() <= 256 || work.sources * work.source_run() <= most_in_place;
    // Channels that lie whole pages apart share one set of the first-level cache. Words have no time to wait for that.
    const bool collides = work.integer_sums > 0 && work.source_run() % 1024 == 0 && work.sources > 8;
    base_.reads_in_place =
        work.pointwise && work.plain_source && !work.correlates && (work.sources <= 40 || is_cached) && !collides;
    base_.target_block = round_up(ceil_div(work.targets, ceil_div(work.targets, kWinogradTargets)), kChunk);
  }

  Tiling run() {
    const Index rows = work_.y.cells;
    const Index columns = work_.x.cells;
    const auto most_cells = static_cast<Index>(kSecondLevel) / work_.lanes;
    if (2 * rows * columns <= most_cells) {
      for (const Index images : even_cuts(work_.images, 1, most_cells / (rows * columns)))
        consider({images, rows, columns});
    }
    const Index column_grain = rows == 1 ? machine_.simd.tile_vectors * lanes_ / work_.lanes : lanes_ / work_.lanes;
    std::vector<Index> widths = even_cuts(columns, column_grain, most_cells);
    // Whole register tiles may not share out evenly.
    if (rows == 1) std::ranges::copy(even_cuts(columns, lanes_ / work_.lanes, most_cells), std::back_inserter(widths));
    if (columns < widths.front()) widths.insert(widths.begin(), columns);
    for (const Index width : widths) {
      for (const Index height : even_cuts(rows, 1, std::max<Index>(1, most_cells / width)))
        consider({1, height, width});
    }
    return best_;
  }

 private:
  void consider(Extent tile) {
    Tiling t = base_;
    t.tile = tile;
    t.counts = {ceil_div(work_.images, tile.images), ceil_div(work_.y.cells, tile.rows),
                ceil_div(work_.x.cells, tile.columns)};
    t.unfolds_x = tile.columns * work_.lanes % lanes_ != 0;
    t.unfolds_y = tile.images > 1 && tile.rows * tile.columns * work_.lanes % lanes_ != 0;
    t.vectors = ceil_div(tile.images * tile.rows * tile.columns * work_.lanes, lanes_);
    const bool one_run = tile.rows == 1 || tile.columns == work_.x.cells;
    t.writes_in_place = work_.simple_sink && work_.target_phases() == 1 && one_run;
    if (work_.integer_sums > 1 && !t.writes_in_place) return;  // No chain can take words.
    const Index chunks = ceil_div(work_.targets, kChunk);
    for (; t.target_parts <= chunks; t.target_parts = std::max(t.target_parts + 1, t.target_parts * 2)) {
      const double cycles = share_out(t);
      if (cycles < best_cycles_) {
        best_cycles_ = cycles;
        best_ = t;
      }
    }
  }

  /// Completes `t` with a division into tasks, and returns the cycles until the last thread is done.
  double share_out(Tiling& t) const {
    const Index targets = std::min(work_.targets, ceil_div(ceil_div(work_.targets, kChunk), t.target_parts) * kChunk);
    const double footprint = floats_held(t, targets);
    const bool stages_whole_groups = t.target_parts == 1 && t.source_block == work_.sources && !t.outer_products;
    t.group_block =
        stages_whole_groups ? std::clamp<Index>(static_cast<Index>(kFirstLevel / 2 / footprint), 1, work_.groups) : 1;
    const double per_tile = work_.winograd ? winograd_cycles(t, targets) : direct_cycles(t, targets, footprint);
    const double all = per_tile * static_cast<double>(t.tiles() * work_.groups * t.target_parts);
    const double per_slot = work_.correlates ? kSlotWeight * static_cast<double>(work_.sources * taps_ * targets) : 0;

    const Division division(machine_, ceil_div(task_count(machine_, all), t.target_parts), work_.groups, t.tiles());
    t.group_parts = division.parts;
    t.slots = division.slots;
    // Each slot has its own copy of the weight gradient, which is dear in a wide layer.
    const Index fewest = work_.groups > 1 ? t.slots : ceil_div(machine_.threads, t.target_parts);
    while (t.slots > fewest &&
           per_slot * static_cast<double>(t.slots) > 0.01 * per_tile * static_cast<double>(t.tiles())) {
      t.slots = std::max(fewest, t.slots / 2);
    }
    // With fewer slots than threads, part of each tile comes from another core's cache.
    const auto vectors = static_cast<double>(
        t.vectors * (work_.sources * work_.y.source.stride * work_.x.source.stride + targets * work_.target_phases()));
    const double foreign = t.slots < machine_.threads ? kForeignVector * vectors : 0;
    const double per_task = static_cast<double>(ceil_div(work_.groups, t.group_parts)) *
                            ((per_tile + foreign) * static_cast<double>(ceil_div(t.tiles(), t.slots)) + per_slot);
    // With many tasks per thread, short ones make up for long ones.
    const auto rounds = static_cast<double>(ceil_div(t.tasks(), machine_.threads));
    return std::min(rounds * per_task, all / machine_.threads + per_task);
  }

  const SideAxis& source_y(const Tiling& t) const { return t.unfolds_y ? unfolded_y_ : work_.y.source; }
  const SideAxis& source_x(const Tiling& t) const { return t.unfolds_x ? unfolded_x_ : work_.x.source; }
  Index source_phases(const Tiling& t) const { return std::ssize(source_y(t).phases) * std::ssize(source_x(t).phases); }

  double source_vectors(const Tiling& t) const {
    const Index cells = t.tile.images * (t.tile.rows + source_y(t).halo) * (t.tile.columns + source_x(t).halo);
    return static_cast<double>(source_phases(t) * ceil_div(cells * work_.lanes, lanes_));
  }

  double target_grids(const Tiling& t) const {
    return static_cast<double>(work_.passes() - (t.writes_in_place ? 1 : 0));
  }

  /// The runs of memory that one channel of a tile lies in.
  double runs(const Tiling& t, const SideAxis& y) const {
    return t.counts.columns > 1 && work_.y.cells > 1 ? static_cast<double>((t.tile.rows - 1) * y.stride + y.reach)
                                                     : 1.0;
  }

  /// For one weight: two multiply-adds a cycle, unless the last register tile is too narrow to hide their latency.
  double product_cycles(const Tiling& t) const {
    const double streaming =
        static_cast<double>(work_.sources * taps_ * work_.targets * sums_) > kSecondLevel ? kDistantWeight : kWeight;
    const Index ragged = t.vectors % (work_.targets * sums_ == 1 ? 8 : machine_.simd.tile_vectors);
    const double arithmetic = 0.5 * static_cast<double>(t.vectors);
    return (work_.multiplies ? arithmetic + (ragged ? 0.2 : 0) + streaming : 0) +
           (work_.correlates ? arithmetic + (t.outer_products || work_.winograd ? 2 * streaming : kLaneSum) : 0);
  }

  /// One tile, for `targets` of its targets.
  double winograd_cycles(const Tiling& t, Index targets) const {
    const auto sources = static_cast<double>(work_.sources);
    const auto target_channels = static_cast<double>(targets * work_.passes());
    const auto points = static_cast<double>(taps_ * t.vectors);
    const double footprint =
        points * static_cast<double>(lanes_ * (work_.sources + std::min(targets, t.target_block) * work_.passes()));
    const double per_point = kTransformCycles + (footprint > kSecondLevel ? kSpilledVector : 0);
    const double cycles = kTileStart + per_point * points * (sources + target_channels) +
                          static_cast<double>(work_.sources * taps_ * targets) * product_cycles(t) +
                          kRunStart * (sources * runs(t, work_.y.source) + target_channels * runs(t, work_.y.target));
    return cycles * std::max(1.0, footprint / kThirdLevel);
  }

  double floats_held(const Tiling& t, Index targets) const {
    const auto target_vectors = static_cast<double>(targets * work_.target_phases() * t.vectors);
    return static_cast<double>(lanes_) *
           (static_cast<double>(t.source_block) * source_vectors(t) + target_vectors * target_grids(t));
  }

  /// One tile of one group, for `targets` of its targets.
  double direct_cycles(const Tiling& t, Index targets, double footprint) const {
    double cycles = kTileStart / static_cast<double>(t.group_block) +
                    static_cast<double>(work_.sources * taps_ * targets * sums_) * product_cycles(t) *
                        time_with_skipping(machine_.simd, work_, targets, t.vectors * lanes_);

    const auto sources = static_cast<double>(work_.sources);
    const double per_vector = kStagedVector + (footprint > kFirstLevel ? kSpilledVector : 0);
    // A tile of whole images has only padding around it, which costs nothing to stage.
    const bool whole = t.counts.rows * t.counts.columns == 1;
    const double staged = t.reads_in_place ? 0
                          : whole          ? static_cast<double>(t.vectors * source_phases(t))
                                           : source_vectors(t);
    cycles += per_vector *
              (sources * staged + target_grids(t) * static_cast<double>(targets * t.vectors * work_.target_phases()));
    const double fetched = sources * source_vectors(t);
    if (fetched * static_cast<double>(lanes_) > 1.5 * kSecondLevel) cycles += kEvictedVector * fetched;
    cycles += kRunStart * (sources * runs(t, work_.y.source) +
                           static_cast<double>(targets * work_.passes()) * runs(t, work_.y.target));
    return cycles * std::max(1.0, footprint / kSecondLevel);
  }

  const Machine& machine_;
  const ConvolutionWork& work_;
  Index lanes_, taps_, sums_;
  SideAxis unfolded_y_, unfolded_x_;
  Tiling base_, best_;
  double best_cycles_ = std::numeric_limits<double>::infinity();
};

}  // namespace

Tiling choose_tiling(const Machine& machine, const ConvolutionWork& work) { return Search(machine, work).run(); }

}  // namespace shohin::kernels::cpu
