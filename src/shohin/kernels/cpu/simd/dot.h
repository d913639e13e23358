// How each instruction set multiplies words: every lane adds the dot product of two words to a 32-bit sum. None can
// saturate on the way. Highway has no such op, and inline assembly needs no build of its own for each extension.
#pragma once

#include "shohin/kernels/cpu/simd/vector.h"

namespace shohin::kernels::cpu::SHOHIN_ISA {

using IntegerTag = hn::RebindToSigned<Tag>;
using Integers = hn::Vec<IntegerTag>;
inline constexpr IntegerTag kIntegerTag;

#if HWY_ARCH_X86

/// Without VNNI, the instruction for bytes saturates at 16 bits. So these are widened.
struct PlainDot {
  static constexpr int kWord = 2, kBias = 0;

  static HWY_INLINE void add(Integers& sum, Integers sources, Integers weights) {
    Integers products;
    if constexpr (kLanes == 4) {  // NOLINT(bugprone-branch-clone): the instructions differ.
      asm("pmaddwd %2, %0" : "=x"(products.raw) : "0"(sources.raw), "x"(weights.raw));
    } else {
      asm("vpmaddwd %2, %1, %0" : "=v"(products.raw) : "v"(sources.raw), "v"(weights.raw));
    }
    sum += products;
  }
};

struct ExtendedDot {
  static constexpr int kWord = 4, kBias = 0;

  static HWY_INLINE void add(Integers& sum, Integers sources, Integers weights) {
    auto raw = sum.raw;
    if constexpr (kLanes == 16) {  // NOLINT(bugprone-branch-clone)
      asm("vpdpbusd %2, %1, %0" : "+v"(raw) : "v"(sources.raw), "v"(weights.raw));
    } else {
      asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(raw) : "x"(sources.raw), "x"(weights.raw));
    }
    sum.raw = raw;
  }
};

#else

/// Two products fit 16 bits, since no weight is -128.
struct PlainDot {
  static constexpr int kWord = 4, kBias = -128;

  static HWY_INLINE void add(Integers& sum, Integers sources, Integers weights) {
    const int8x16_t a = vreinterpretq_s8_s32(sources.raw);
    const int8x16_t b = vreinterpretq_s8_s32(weights.raw);
    sum.raw = vpadalq_s16(sum.raw, vpaddq_s16(vmull_s8(vget_low_s8(a), vget_low_s8(b)), vmull_high_s8(a, b)));
  }
};

struct ExtendedDot {
  static constexpr int kWord = 4, kBias = -128;

  static HWY_INLINE void add(Integers& sum, Integers sources, Integers weights) {
    // The assembler refuses the extension before ARMv8.2. This widens only what it accepts, not what the compiler
    // emits.
    asm(".arch armv8.2-a+dotprod\n\tsdot %0.4s, %1.16b, %2.16b" : "+w"(sum.raw) : "w"(sources.raw), "w"(weights.raw));
  }
};

#endif

}  // namespace shohin::kernels::cpu::SHOHIN_ISA
