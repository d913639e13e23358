// A sink on the GPU, with its per-channel reductions. Those are merged in a fixed order, without atomics: lanes by
// shuffles, warps on a board in shared memory, and blocks by a second kernel.
#pragma once

#include "shohin/kernels/cuda/chain.cuh"

namespace shohin::kernels::cuda {

/// A part of a reduction: a count, a mean and the squared deviations from it; or a count of 0 and two plain sums.
struct Partial {
  float count, first, second;
};

/// Chan, Golub and LeVeque's rule, under which a large mean costs the variance no precision.
SHOHIN_DEVICE Partial merge(const Partial& a, const Partial& b) {
  const float count = a.count + b.count;
  if (count == 0) return {0, a.first + b.first, a.second + b.second};
  const float step = b.first - a.first;
  const float share = b.count / count;
  return {count, a.first + step * share, a.second + b.second + step * a.count * share * step};
}

/// One row of a patch, reduced over a team of lanes that hold the same channel.
template <int kTeam, class Region, class Values>
SHOHIN_DEVICE Partial reduce_row(bool moments, const Region& region, int r, const Values& v, const Values& t) {
  const float pivot = moments ? from_leader(region.quads[0].has(0) ? v(r, 0, 0) : 0, kTeam) : 0;
  Partial p{};
  Patch<1, Region::kQuads>::for_each([&](int, int q, int e) {
    if (!region.quads[q].has(e)) return;
    const float value = v(r, q, e) - pivot;
    p = {p.count + 1, p.first + value, p.second + value * (moments ? value : t(r, q, e))};
  });
  p = {moments ? team_sum(p.count, kTeam) : 0, team_sum(p.first, kTeam), team_sum(p.second, kTeam)};
  if (p.count == 0) return p;
  const float mean = p.first / p.count;
  return {p.count, pivot + mean, Math::max(0, p.second - p.first * mean)};
}

/// Where the warps of a block, which covers kRows channels, leave their parts.
template <int kRows, int kWarps>
struct Board {
  Partial cells[kMaxReductions][kRows][kWarps];

  SHOHIN_DEVICE Partial total(int reduction, int row) const {
    Partial sum = cells[reduction][row][0];
    SHOHIN_KEEP_LOOP for (int warp = 1; warp < block_size() / kWarpSize; ++warp) {
      sum = merge(sum, cells[reduction][row][warp]);
    }
    return sum;
  }
};

using ChannelBoard = Board<1, kMaxThreads / kWarpSize>;

class Outlet {
 public:
  Outlet() = default;
  /// Each channel is written by `slots` blocks. Adds what the kernel will touch to `footprint`.
  Outlet(Recorder&, const Sink&, Index channels, Index run, Index slots, Footprint& footprint);

  /// Records the merging of the slots. It follows the kernel.
  void finish(Recorder&, const Sink&) const;

  /// Every thread of a warp must call it. `row` is the board's for the region's first channel.
  template <int kTeam, class Region, class Board>
  SHOHIN_DEVICE void write(const Region& region, typename Region::Values v, Board& board, int row) const {
    int reduction = 0;
    const auto reduce = [&](Function function, const typename Region::Values& t) {
      SHOHIN_UNROLL for (int r = 0; r < Region::kRows; ++r) {
        const Partial part = reduce_row<kTeam>(function == Function::moments, region, r, v, t);
        if (lane_index() % kTeam == 0) board.cells[reduction][row + r][warp_index()] = part;
      }
      ++reduction;
    };
    interpret(chain_, region, v, reduce);
    if (data_) region.store(v, data_);
  }

  /// Every thread of the block must call it, after its last `write`. The board's first `rows` are channels.
  template <class Board>
  SHOHIN_DEVICE void publish(const Board& board, int first_channel, int rows, int slot) const {
    if (reductions_ == 0) return;
    __syncthreads();
    if (thread_index() >= rows) return;
    SHOHIN_KEEP_LOOP for (int reduction = 0; reduction < reductions_; ++reduction) {
      partials_[(Index{reduction} * channels_ + first_channel + thread_index()) * slots_ + slot] =
          board.total(reduction, thread_index());
    }
  }

  /// Both, for a block that writes one patch a thread, all of one channel.
  template <class Region>
  SHOHIN_DEVICE void write_block(const Region& region, const typename Region::Values& v, ChannelBoard& board,
                                 int slot) const {
    write<kWarpSize>(region, v, board, 0);
    publish(board, region.channel, 1, slot);
  }

 private:
  FlatChain<52> chain_;  // The longest source and sink that `compile` gives a map.
  float* data_ = nullptr;
  Partial* partials_ = nullptr;  // [reductions][channels][slots]
  int reductions_ = 0, channels_ = 0, slots_ = 0;
};

}  // namespace shohin::kernels::cuda
