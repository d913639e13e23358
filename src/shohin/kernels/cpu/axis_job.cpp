#include "shohin/kernels/cpu/axis_job.h"

#include "shohin/kernels/cpu/shuffles.h"

namespace shohin::kernels::cpu {
namespace {

constexpr Index kBlockFloats = 4096;  // An input block and an output block fit the first-level cache together.

double cycles_for(const Machine& machine, const AxisMap& map) {
  const Index steps = static_cast<Index>(map.matrix.entries.size()) + map.matrix.rows() + map.matrix.columns;
  if (map.inner == 1 && map.matrix.rows() == 1)
    return static_cast<double>(map.channels * map.outer * (4 + ceil_div(steps, machine.simd.lanes)));
  return 2.0 * static_cast<double>(map.channels * map.outer * steps * ceil_div(map.inner, machine.simd.lanes));
}

bool has_every_column(const SparseMatrix& row) {
  for (Index column = 0; const SparseMatrix::Entry& entry : row.entries) {
    if (entry.column != column++) return false;
  }
  return std::ssize(row.entries) == row.columns;
}

}  // namespace

AxisJob::AxisJob(const Machine& machine, const AxisMap& map, Index out_size)
    : matrix_(map.matrix),
      channels_(map.channels),
      outer_(map.outer),
      inner_(map.inner),
      in_step_(map.matrix.columns * map.inner),
      out_step_(out_size * map.inner),
      block_(std::clamp<Index>(kBlockFloats / std::max(in_step_, out_step_), 1, map.channels * map.outer)),
      tasks_(task_count(machine, cycles_for(machine, map))),
      source_(machine.simd, map.source, channels_, outer_ * in_step_),
      sink_(machine.simd, map.sink.stages, channels_, outer_ * out_step_, map.sink.data),
      split_(machine, tasks_, channels_, std::min(outer_, most_slots(machine, outer_ * std::max(in_step_, out_step_)))),
      map_(map.maximum ? machine.simd.maximum : machine.simd.weighted_sum) {}

AxisJob::AxisJob(const Machine& machine, const AxisMap& map) : AxisJob(machine, map, map.matrix.rows()) {
  if (channels_ * outer_ == 1) return;
  if (!map.maximum && inner_ == 1 && matrix_.rows() == 1 && has_every_column(matrix_)) {
    for (const SparseMatrix::Entry& entry : matrix_.entries) dense_row_.push_back(entry.weight);
    dense_row_.resize(round_up(matrix_.columns, machine.simd.lanes));
  } else {
    shuffles_ = plan_shuffles(matrix_, inner_, machine.simd.lanes);
  }
}

AxisJob::AxisJob(const Machine& machine, const TrainingMicrokernels& simd, const MaximumGradient& gradient)
    : AxisJob(machine, gradient.map, gradient.map.matrix.columns) {
  route_ = simd.maximum_gradient;
  gradient_ = gradient.gradient;
}

// A map along the outermost axis has one block, so its tasks take slices of that instead.
bool AxisJob::sliced() const {
  return channels_ * outer_ == 1 && !route_ && source_.plain_source() && sink_.plain_destination();
}

Job::Needs AxisJob::needs() const {
  if (sliced()) return {.tasks = {tasks_}};
  return {.tasks = {split_.tasks(), sink_.reduces() ? 1 : 0},
          .shared = sink_.floats_for(split_.slots),
          .scratch = round_up(block_ * in_step_, kCacheLine) + block_ * out_step_ + kOverRead};
}

void AxisJob::run(int phase, Index task, Memory memory) const {
  if (phase == 1) return sink_.merge(memory.shared, split_.slots);
  sliced() ? run_slice(task) : run_blocks(task, memory);
}

AxisCall AxisJob::call_for(Index outer) const {
  return {.row_ends = matrix_.row_ends.data(),
          .entries = matrix_.entries.data(),
          .rows = matrix_.rows(),
          .columns = matrix_.columns,
          .first_row = 0,
          .last_row = matrix_.rows(),
          .outer = outer,
          .inner = inner_,
          .length = inner_,
          .in = nullptr,
          .out = nullptr,
          .shuffles = shuffles_.empty() ? nullptr : shuffles_.data(),
          .dense_row = dense_row_.empty() ? nullptr : dense_row_.data()};
}

void AxisJob::run_slice(Index task) const {
  const bool by_rows = matrix_.rows() * kCacheLine > inner_;
  const Range rows = by_rows ? piece(matrix_.rows(), tasks_, task) : Range{0, matrix_.rows()};
  const Range inner = by_rows ? Range{0, inner_} : piece(inner_, tasks_, task, kCacheLine);
  AxisCall call = call_for(1);
  call.first_row = rows.first;
  call.last_row = rows.last;
  call.length = inner.size();
  call.in = source_.plain_source() + inner.first;
  call.out = sink_.plain_destination() + inner.first;
  map_(call);
}

void AxisJob::run_blocks(Index task, Memory memory) const {
  const Index slot = split_.slot_of(task);
  const Range channels = piece(channels_, split_.parts, split_.part_of(task));
  const Range outers = piece(outer_, split_.slots, slot);
  Partial* const partials = sink_.open_slot(memory.shared, slot, channels);
  float* const in = memory.scratch;
  float* const out = in + round_up(block_ * in_step_, kCacheLine);
  const float* const plain_in = source_.plain_source();
  float* const plain_out = sink_.plain_destination();
  const Index channel_block = outers.size() == outer_ ? std::max<Index>(1, block_ / outer_) : 1;

  for (Index c = channels.first; c < channels.last; c += channel_block) {
    const Range block{c, std::min(c + channel_block, channels.last)};
    for (Index o = outers.first; o < outers.last; o += block_) {
      const Index count = std::min(block_, outers.last - o);
      const Index first = c * outer_ + o;
      AxisCall call = call_for(block.size() * count);
      call.in = plain_in ? plain_in + first * in_step_ : in;
      call.out = plain_out ? plain_out + first * out_step_ : out;
      if (!plain_in) source_.fill({block, o * in_step_, count * in_step_}, in, {count * in_step_});
      route_ ? route_(call, gradient_ + first * matrix_.rows() * inner_) : map_(call);
      if (!plain_out) sink_.drain({block, o * out_step_, count * out_step_}, out, {count * out_step_}, partials);
    }
  }
}

}  // namespace shohin::kernels::cpu
