#include "shohin/kernels/cpu/simd/training/loops.h"

namespace shohin::kernels::cpu::SHOHIN_ISA {
namespace {

template <class D>
struct VectorAt {
  Index offset;

  HWY_INLINE hn::Vec<D> read(const float* array) const { return hn::LoadU(D(), array + offset); }
  HWY_INLINE void write(hn::Vec<D> v, float* array) const { hn::StoreU(v, D(), array + offset); }
  static HWY_INLINE hn::Vec<D> all(float x) { return hn::Set(D(), x); }
  static HWY_INLINE hn::Vec<D> sqrt(hn::Vec<D> v) { return hn::Sqrt(v); }
};

}  // namespace

void update(const Update& arguments, Index first, Index last) {
  const Update u = arguments;
  for_each_vector(last - first,
                  [&](auto tag, Index i) SHOHIN_INLINE { take_step(u, VectorAt<decltype(tag)>{first + i}); });
}

}  // namespace shohin::kernels::cpu::SHOHIN_ISA
