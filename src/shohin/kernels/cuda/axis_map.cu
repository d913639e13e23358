// A sparse matrix along one axis. A thread gathers one quad of the output, or a team of lanes does if rows are long.
// The gradient of a maximum gathers too, so that it needs no atomics: one launch finds each row's winner, and a second
// collects, for each input, the gradients of the rows that it won.
#include <climits>

#include "shohin/kernels/cuda/inlet.cuh"
#include "shohin/kernels/cuda/outlet.cuh"
#include "shohin/kernels/cuda/record.h"

namespace shohin::kernels::cuda {
namespace {

constexpr int kEntriesAtOnce = 4;

enum class Gathering : std::uint8_t {
  weighted_sum,
  maximum,
  winner,  // The column of the first maximum, as an integer's bits.
  claim,   // The sum of the inputs whose `winners` name this row.
};

struct AxisArguments {
  Inlet source;
  Outlet outlet;
  const std::int32_t* row_ends;
  const SparseMatrix::Entry* entries;
  const float* winners;
  Gathering gathering;
  int columns, source_run, target_run;
  Divisor inner, rows, team, slots;
};

/// One element of the output as it is gathered.
struct Gathered {
  float value;
  int column = INT_MAX;

  /// A NaN wins, so that it is noticed.
  SHOHIN_DEVICE void offer(const Gathered& other) {
    if (std::isnan(other.value) || other.value > value || (other.value == value && other.column < column))
      *this = other;
  }
};

/// What is left for a thread to read of the row of one place of its quad.
struct Row {
  int index = 0, origin = 0, next = 0, end = 0;

  static SHOHIN_DEVICE Row of(const AxisArguments& a, int element, int member) {
    if (element == kOutside) return {};
    const int inner = a.inner.take(element);
    const int row = a.rows.take(element);
    return {row, element * a.columns * a.inner.value() + inner, (row > 0 ? a.row_ends[row - 1] : 0) + member,
            a.row_ends[row]};
  }
};

/// Takes in the next entries of each row. Returns whether any row has more.
template <bool kVector, int kPlaces>
SHOHIN_DEVICE bool gather_entries(const AxisArguments& a, int channel, Row (&rows)[kPlaces], Gathered (&results)[4]) {
  Region<1, kEntriesAtOnce, kVector> region{channel, 1, a.source_run};
  SparseMatrix::Entry entries[kEntriesAtOnce][kPlaces];
  bool more = false;
  SHOHIN_UNROLL for (int p = 0; p < kPlaces; ++p) {
    Row& row = rows[p];
    SHOHIN_UNROLL for (int q = 0; q < kEntriesAtOnce; ++q, row.next += a.team.value()) {
      entries[q][p] = row.next < row.end ? a.entries[row.next] : SparseMatrix::Entry{};
      region.quads[q].at[p] = row.next < row.end ? row.origin + entries[q][p].column * a.inner.value() : kOutside;
    }
    more = more || row.next < row.end;
  }
  const auto v = read(a.source, region);
  if (a.gathering == Gathering::weighted_sum) {
    v.for_each([&](int, int q, int e) { results[e].value += entries[q][e % kPlaces].weight * v(0, q, e); });
  } else if (a.gathering == Gathering::claim) {
    const auto winners = region.load(a.winners);
    v.for_each([&](int, int q, int e) {
      if (__float_as_int(winners(0, q, e)) == rows[e % kPlaces].index) results[e].value += v(0, q, e);
    });
  } else {
    v.for_each([&](int, int q, int e) {
      if (region.has(0, q, e)) results[e].offer({v(0, q, e), entries[q][e % kPlaces].column});
    });
  }
  return more;
}

template <bool kVector>
__global__ void __launch_bounds__(kMaxThreads, kVector ? 3 : 1)
    gather_along_axis(const AxisArguments __grid_constant__ a) {
  constexpr int kPlaces = Quad<kVector>::kPlaces;
  int channel = block_index();
  const int slot = a.slots.take(channel);
  int quad = slot * block_size() + thread_index();
  const int member = a.team.take(quad);
  Region<1, 1, kVector> target{channel, 1, a.target_run, {Quad<kVector>::within(a.target_run, quad)}};
  Row rows[kPlaces];
  SHOHIN_UNROLL for (int p = 0; p < kPlaces; ++p) {
    rows[p] = Row::of(a, target.quads[0].at[p], member);
    if (member > 0) target.quads[0].at[p] = kOutside;
  }

  const bool compares = a.gathering == Gathering::maximum || a.gathering == Gathering::winner;
  Gathered results[4];
  SHOHIN_UNROLL for (Gathered& result : results) result.value = compares ? -INFINITY : 0;
  while (gather_entries<kVector>(a, channel, rows, results)) {
  }

  Patch<1, 1> v;
  SHOHIN_UNROLL for (int e = 0; e < 4; ++e) {
    Gathered& result = results[e];
    for (int distance = 1; compares && distance < a.team.value(); distance *= 2)
      result.offer({from_partner(result.value, distance), from_partner(result.column, distance)});
    if (!compares) result.value = team_sum(result.value, a.team.value());
    v(0, 0, e) = a.gathering == Gathering::winner ? __int_as_float(result.column) : result.value;
  }
  a.outlet.write_block(target, v, *static_cast<ChannelBoard*>(shared_memory()), slot);
}

void record_gathering(Recorder& recorder, const AxisMap& map, Gathering gathering, const float* winners = nullptr) {
  const SparseMatrix& matrix = map.matrix;
  const Index source_run = map.outer * matrix.columns * map.inner;
  const Index target_run = map.outer * matrix.rows() * map.inner;
  const bool vector = map.inner % 4 == 0 && is_aligned(map.source) && is_aligned(map.sink);
  const Index team = team_for(std::ssize(matrix.entries) / matrix.rows(), Index{2} * kEntriesAtOnce);
  const Index busy = narrow(quads_for(target_run, vector) * team);
  const Index threads = block_for(busy);
  const Index slots = ceil_div(busy, threads);

  Footprint footprint;
  footprint.read(map.source, map.channels, source_run);
  footprint.read(winners, map.channels * source_run);
  const AxisArguments arguments{.source = Inlet(map.source),
                                .outlet = Outlet(recorder, map.sink, map.channels, target_run, slots, footprint),
                                .row_ends = recorder.constant(matrix.row_ends),
                                .entries = recorder.constant(matrix.entries),
                                .winners = winners,
                                .gathering = gathering,
                                .columns = narrow(matrix.columns),
                                .source_run = narrow(source_run),
                                .target_run = narrow(target_run),
                                .inner = Divisor(map.inner),
                                .rows = Divisor(matrix.rows()),
                                .team = Divisor(team),
                                .slots = Divisor(slots)};
  recorder.launch(vector ? gather_along_axis<true> : gather_along_axis<false>,
                  {map.channels * slots, threads, sizeof(ChannelBoard)}, arguments, footprint);
  arguments.outlet.finish(recorder, map.sink);
}

}  // namespace

void record(Recorder& recorder, const AxisMap& map) {
  record_gathering(recorder, map, map.maximum ? Gathering::maximum : Gathering::weighted_sum);
}

void record(Recorder& recorder, const MaximumGradient& g) {
  AxisMap finding = g.map;
  auto* const winners = recorder.scratch<float>(g.map.channels * g.map.outer * g.map.matrix.rows() * g.map.inner);
  finding.sink = {.data = winners};
  record_gathering(recorder, finding, Gathering::winner);

  AxisMap claiming = g.map;
  claiming.matrix = transposed(g.map.matrix);
  claiming.source = {{Function::load, {g.gradient}}};
  record_gathering(recorder, claiming, Gathering::claim, winners);
}

}  // namespace shohin::kernels::cuda
