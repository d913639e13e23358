// A source on the GPU. It is read in a kernel's innermost loop, where an interpreter would take the registers of a
// whole block. But nearly every source is one or two terms and a ReLU: batch norm, or its gradient. So that head is
// straight code, and whatever follows it is interpreted in a call.
#pragma once

#include "shohin/kernels/cuda/chain.cuh"

namespace shohin::kernels::cuda {

/// activation(first + second)
struct Head {
  FlatStage first{}, second{};
  bool has_second = false;
  Function activation = Function::load;  // Or relu, or relu6.

  /// Takes as many stages off the front as it can.
  static Head take_from(std::span<const Stage>& source) {
    const auto next_is = [&](Function f) { return !source.empty() && source[0].function == f; };
    const auto take = [&] { return FlatStage::of(std::exchange(source, source.subspan(1))[0]); };
    Head head;
    if (next_is(Function::load)) head.first = take();
    head.has_second = next_is(Function::add);
    if (head.has_second) head.second = take();
    if (next_is(Function::relu) || next_is(Function::relu6)) head.activation = take().function;
    return head;
  }
};

struct Inlet {
  Head head;
  FlatChain<16> tail;  // `compile` gives a kernel no longer source.

  Inlet() = default;
  explicit Inlet(std::span<const Stage> source) : head(Head::take_from(source)), tail(source) {}
};

template <bool kVector>
__device__ __noinline__ Four interpret_tail(const Inlet* inlet, Region<1, 1, kVector> region, Four v) {
  Patch<1, 1> patch{{{v}}};
  interpret(inlet->tail, region, patch, [](Function, const auto&) {});
  return patch.quads[0][0];
}

/// Reads a patch in two halves, so that a kernel can compute while the loads are on their way.
template <int kRows, int kQuads, bool kVector>
class Reading {
 public:
  using Place = Region<kRows, kQuads, kVector>;

  SHOHIN_DEVICE Reading(const Head& head, const Place& region) : region_(region) {
    first_.fetch(head.first, region);
    if (head.has_second) second_.fetch(head.second, region);
  }

  SHOHIN_DEVICE Patch<kRows, kQuads> finish(const Head& head) const {
    auto v = first_.value();
    if (head.has_second) apply_if<Function::add>(Function::add, v, second_.value());
    apply_if<Function::relu>(head.activation, v, v);
    apply_if<Function::relu6>(head.activation, v, v);
    return v;
  }

  /// Zeros where the region is outside: padding comes after the chain.
  SHOHIN_DEVICE Patch<kRows, kQuads> finish(const Inlet& inlet) const {
    auto v = finish(inlet.head);
    if (inlet.tail.length > 0) {
      SHOHIN_UNROLL for (int r = 0; r < kRows; ++r) {
        SHOHIN_UNROLL for (int q = 0; q < kQuads; ++q) {
          if (!region_.has_row(r)) continue;
          v.quads[r][q] =
              interpret_tail<kVector>(&inlet, {region_.channel + r, 1, region_.run, {region_.quads[q]}}, v.quads[r][q]);
        }
      }
    }
    v.for_each([&](int r, int q, int e) { v(r, q, e) = region_.has(r, q, e) ? v(r, q, e) : 0; });
    return v;
  }

 private:
  Place region_;
  Operand<Place> first_, second_{};
};

template <int kRows, int kQuads, bool kVector>
SHOHIN_DEVICE auto read(const Head& head, const Region<kRows, kQuads, kVector>& region) {
  return Reading<kRows, kQuads, kVector>(head, region).finish(head);
}

template <int kRows, int kQuads, bool kVector>
SHOHIN_DEVICE auto read(const Inlet& inlet, const Region<kRows, kQuads, kVector>& region) {
  return Reading<kRows, kQuads, kVector>(inlet.head, region).finish(inlet);
}

}  // namespace shohin::kernels::cuda
