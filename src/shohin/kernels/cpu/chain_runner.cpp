#include "shohin/kernels/cpu/chain_runner.h"

#include <span>

#include "shohin/kernels/cpu/simple_chain.h"

namespace shohin::kernels::cpu {
namespace {

/// Chan's update: combines counts, means and squared deviations without ever squaring a mean.
void merge_moments(const Partial* partial, Index slots, Index pitch, float& mean_out, float& variance_out) {
  double count = 0;
  double mean = 0;
  double deviations = 0;
  for (; slots > 0; --slots, partial += pitch) {
    if (partial->count == 0) continue;
    const double own_mean = partial->first / static_cast<double>(partial->count);
    const double gap = partial->pivot + own_mean - mean;
    const double share = partial->count / (count + partial->count);
    deviations += partial->second - partial->first * own_mean + gap * gap * count * share;
    mean += gap * share;
    count += partial->count;
  }
  mean_out = static_cast<float>(mean);
  variance_out = static_cast<float>(deviations < 0 ? 0 : deviations / count);
}

void merge_sums(const Partial* partial, Index slots, Index pitch, float& first_out, float& second_out) {
  double first = 0;
  double second = 0;
  for (; slots > 0; --slots, partial += pitch) {
    first += partial->first;
    second += partial->second;
  }
  first_out = static_cast<float>(first);
  second_out = static_cast<float>(second);
}

}  // namespace

void LookaheadList::add(const float* tensor, Index run, const Box& box) {
  // The last piece of a run steps back, because what follows may be another thread's.
  const Index last = std::max<Index>(0, box.length - Lookahead::kPiece);
  const Index count = ceil_div(box.length, Lookahead::kPiece);
  for (Index c = box.channels.first; c < box.channels.last; ++c) {
    for (Index row = 0; row < box.rows; ++row) {
      if (size_ + count > std::ssize(pieces_)) return;
      const float* const start = tensor + c * run + box.offset + row * box.row_pitch;
      for (Index i = 0; i < count; ++i) pieces_[size_ + i] = start + std::min(i * Lookahead::kPiece, last);
      size_ += count;
    }
  }
}

Lookahead LookaheadList::take(Index products) {
  const Index size = std::exchange(size_, 0);
  return {pieces_.data(), pieces_.data() + size, static_cast<float>(size) / static_cast<float>(products)};
}

ChainRunner::ChainRunner(const Microkernels& simd, std::vector<Stage> stages, Index channels, Index run,
                         float* destination)
    : stages_(std::move(stages)), channels_(channels), run_(run), destination_(destination) {
  const auto touch = [&](const float* tensor) {
    if (tensor && std::ranges::count(tensors_, tensor) == 0) tensors_.push_back(tensor);
  };
  for (const Stage& stage : stages_) touch(stage.operand.data);
  touch(destination);

  // Every loop scales and shifts its input, which covers a load, or an affine map on a tile.
  std::span<const Stage> rest = stages_;
  if (!rest.empty() && (rest[0].function == Function::load || rest[0].function == Function::affine)) {
    head_ = rest[0].operand;
    rest = rest.subspan(1);
  }
  do {
    const ChainLoop* loop = simd.chain_loops();
    while (loop->length > rest.size() || !std::ranges::equal(std::span(loop->functions, loop->length),
                                                             rest.first(loop->length), {}, {}, &Stage::function))
      ++loop;
    segments_.push_back({stages_.size() - rest.size(), reductions_, loop->run});
    reductions_ += static_cast<int>(std::count_if(loop->functions, loop->functions + loop->length, is_reduction));
    rest = rest.subspan(loop->length);
  } while (!rest.empty());
}

const float* ChainRunner::plain_source() const { return is_plain(stages_) ? stages_[0].operand.data : nullptr; }

std::optional<Inlet> ChainRunner::inlet() const { return simplify(stages_); }

void ChainRunner::run_box(const Box& box, const float* tile, Pitch tile_pitch, float* out, Pitch out_pitch,
                          Partial* partials) const {
  const Index offset = box.channels.first * run_ + box.offset;
  ChainCall call{.stages = stages_.data() + segments_[0].first_stage,
                 .first_channel = box.channels.first,
                 .channels = box.channels.size(),
                 .rows = box.rows,
                 .length = box.length,
                 .offset = offset,
                 .pitch = {run_, box.row_pitch},
                 .in = {tile ? tile : head_.data + offset, head_.scale, head_.shift, head_.scalar_shift},
                 .in_is_tensor = tile == nullptr,
                 .in_pitch = tile ? tile_pitch : Pitch{run_, box.row_pitch},
                 .out = out,
                 .out_pitch = out_pitch,
                 .partials = partials ? partials + box.channels.first * reductions_ : nullptr,
                 .reductions = reductions_};
  if (box.rows * box.length == 0) return;
  segments_.size() == 1 ? segments_[0].run(call) : run_segments(call);
}

/// Takes pieces of the box from segment to segment through a buffer in the first-level cache.
void ChainRunner::run_segments(const ChainCall& whole) const {
  constexpr Index kFloats = 1024;
  alignas(64) float buffer[kFloats + kOverRead];
  const auto run_piece = [&](Range channels, Range rows, Range floats) {
    const auto start = [&](Pitch pitch) {
      return channels.first * pitch.channel + rows.first * pitch.row + floats.first;
    };
    ChainCall call = whole;
    call.first_channel += channels.first;
    call.channels = channels.size();
    call.rows = rows.size();
    call.length = floats.size();
    call.offset += start(whole.pitch);
    call.in.data += start(whole.in_pitch);
    for (const Segment& segment : segments_) {
      const bool is_last = &segment == &segments_.back();
      call.stages = &stages_[segment.first_stage];
      call.out = !is_last ? buffer : whole.out ? whole.out + start(whole.out_pitch) : nullptr;
      call.out_pitch = is_last ? whole.out_pitch : Pitch{call.rows * call.length, call.length};
      call.partials = whole.partials + channels.first * reductions_ + segment.first_reduction;
      segment.run(call);
      call.in = {buffer};
      call.in_is_tensor = false;
      call.in_pitch = call.out_pitch;
    }
  };
  for_each_block({0, whole.channels}, std::max<Index>(1, kFloats / (whole.rows * whole.length)), [&](Range channels) {
    for_each_block({0, whole.rows}, std::max<Index>(1, kFloats / whole.length), [&](Range rows) {
      for_each_block({0, whole.length}, kFloats, [&](Range floats) { run_piece(channels, rows, floats); });
    });
  });
}

void ChainRunner::fill(const Box& box, float* tile, Pitch pitch) const {
  run_box(box, nullptr, {}, tile, pitch, nullptr);
}

void ChainRunner::drain(const Box& box, const float* tile, Pitch pitch, Partial* partials) const {
  float* const out = destination_ ? destination_ + box.channels.first * run_ + box.offset : nullptr;
  run_box(box, tile, pitch, out, {run_, box.row_pitch}, partials);
}

void ChainRunner::announce(const Box& box, LookaheadList& list) const {
  for (const float* tensor : tensors_) list.add(tensor, run_, box);
}

void ChainRunner::skip_announcing(const ChainRunner& other) {
  std::erase_if(tensors_, [&](const float* tensor) { return std::ranges::count(other.tensors_, tensor) > 0; });
}

Index ChainRunner::floats_for(Index slots) const {
  return slots * round_up(channels_ * reductions_ * static_cast<Index>(sizeof(Partial) / sizeof(float)), kCacheLine);
}

Partial* ChainRunner::open_slot(float* memory, Index slot, Range channels) const {
  auto* partials = reinterpret_cast<Partial*>(memory + floats_for(slot));
  std::fill(partials + channels.first * reductions_, partials + channels.last * reductions_, Partial{});
  return partials;
}

void ChainRunner::merge(const float* memory, Index slots) const {
  const auto* partials = reinterpret_cast<const Partial*>(memory);
  const Index pitch = reinterpret_cast<const Partial*>(memory + floats_for(1)) - partials;
  for (const Stage& stage : stages_) {
    if (!is_reduction(stage.function)) continue;
    const auto merge_channel = stage.function == Function::moments ? merge_moments : merge_sums;
    for (Index c = 0; c < channels_; ++c) {
      merge_channel(partials + c * reductions_, slots, pitch, stage.results[0][c], stage.results[1][c]);
    }
    ++partials;
  }
}

}  // namespace shohin::kernels::cpu
