#include "shohin/kernels/cpu/chain_runner.h"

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
  const Index lines = ceil_div(box.length, kCacheLine);
  for (Index c = box.channels.first; c < box.channels.last; ++c) {
    for (Index row = 0; row < box.rows && size_ < runs_.size(); ++row) {
      runs_[size_++] = {tensor + c * run + box.offset + row * box.row_pitch, lines};
      lines_ += lines;
    }
  }
}

Lookahead LookaheadList::take(Index products) {
  return {runs_.data(), runs_.data() + std::exchange(size_, 0),
          static_cast<float>(std::exchange(lines_, 0)) / static_cast<float>(products)};
}

ChainRunner::ChainRunner(const Microkernels& simd, std::vector<Stage> stages, Index channels, Index run,
                         float* destination)
    : simd_(simd), stages_(std::move(stages)), channels_(channels), run_(run), destination_(destination) {
  const auto touch = [&](const float* tensor) {
    if (tensor && std::ranges::count(tensors_, tensor) == 0) tensors_.push_back(tensor);
  };
  for (const Stage& stage : stages_) {
    reductions_ += is_reduction(stage.function) ? 1 : 0;
    touch(stage.operand.data);
  }
  touch(destination);
}

const float* ChainRunner::plain_source() const { return is_plain(stages_) ? stages_[0].operand.data : nullptr; }

std::optional<Inlet> ChainRunner::inlet() const { return simplify(stages_); }

ChainCall ChainRunner::call_for(const Box& box) const {
  return {.stages = stages_.data(),
          .stage_count = static_cast<int>(stages_.size()),
          .first_channel = box.channels.first,
          .channels = box.channels.size(),
          .rows = box.rows,
          .length = box.length,
          .offset = box.channels.first * run_ + box.offset,
          .pitch = {run_, box.row_pitch}};
}

void ChainRunner::fill(const Box& box, float* tile, Pitch pitch) const {
  ChainCall call = call_for(box);
  call.out = tile;
  call.out_pitch = pitch;
  simd_.chain(call);
}

void ChainRunner::drain(const Box& box, const float* tile, Pitch pitch, Partial* partials) const {
  ChainCall call = call_for(box);
  call.in = tile;
  call.in_pitch = pitch;
  call.out = destination_ ? destination_ + call.offset : nullptr;
  call.out_pitch = call.pitch;
  call.partials = partials + box.channels.first * reductions_;
  call.reductions = reductions_;
  simd_.chain(call);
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
