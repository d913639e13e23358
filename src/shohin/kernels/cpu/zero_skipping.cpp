#include "shohin/kernels/cpu/zero_skipping.h"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <thread>

namespace shohin::kernels::cpu {

float densest_worth_skipping(const Microkernels& simd, const ConvolutionWork& work, Index targets, Index length) {
  // Times are for one source of one pixel, in loads of a vector. A multiply-add of the dense product takes as long.
  constexpr double kFactor = 2;       // To find one and broadcast it.
  constexpr double kLatency = 6.5;    // Of a multiply-add, less what the next pixel's can overlap.
  constexpr double kRoundTrip = 0.2;  // For each chunk of sums, to and from memory between panels.
  constexpr double kTurn = 8;         // For each vector of them at the end, shared by all sources.
  constexpr double kLine = 2;         // To bring a chunk of weights in, shared by all pixels.
  constexpr double kSparsest = 0.35;  // Few layers have a smaller share.
  if (work.groups > 1 || work.targets < kChunk || simd.panel_chunks == 0) return 0;

  const auto chunks = static_cast<double>(ceil_div(targets, kChunk));
  const double panels = std::ceil(chunks / simd.panel_chunks);
  const double vectors = chunks * kChunk / simd.lanes;
  const double depth = static_cast<double>(work.sources * work.taps) / static_cast<double>(work.target_phases());
  const double fixed = chunks * (kRoundTrip + kLine / static_cast<double>(length)) + vectors * kTurn / depth;
  const double share =
      (static_cast<double>(targets) / simd.lanes - fixed) / std::max(vectors + kFactor * panels, kLatency * panels);
  return share < kSparsest ? 0 : static_cast<float>(share);
}

double time_with_skipping(const Microkernels& simd, const ConvolutionWork& work, Index targets, Index length) {
  constexpr double kUsualShare = 0.5;  // Of a ReLU's results that are not zero.
  if (!work.rectified || work.winograd) return 1;
  return kUsualShare / std::max<double>(kUsualShare, densest_worth_skipping(simd, work, targets, length));
}

double time_with_skipping(const Microkernels& simd, const ConvolutionGeometry& g) {
  constexpr Index kUsualTile = 128;
  const ConvolutionWork work(simd, {{g}});
  return time_with_skipping(simd, work, work.targets, std::min(kUsualTile, work.target_run()));
}

Index cached_weights(int threads) {
  static const Index bytes = std::max<Index>(32 << 10, sysconf(_SC_LEVEL1_DCACHE_SIZE));
  static const bool has_siblings = std::ifstream("/sys/devices/system/cpu/smt/active").get() == '1';
  const bool shares_core = has_siblings && 2 * threads > static_cast<int>(std::thread::hardware_concurrency());
  return bytes * 2 / 3 / Index{sizeof(float)} / (shares_core ? 2 : 1);
}

}  // namespace shohin::kernels::cpu
