#include "shohin/model/frame_fitter.h"

#include <omp.h>

#include <algorithm>

namespace shohin {
namespace {

constexpr int kMostBands = 8;
constexpr Index kLeastPixelsInABand = 8192;  // Fewer take less time than handing them to another core.

/// Of `count` pixels. The planes of `values` lie `plane` apart.
SHOHIN_ALSO_FOR_AVX2 void normalise(const Normalisation& n, const std::uint8_t* __restrict pixels, Index count,
                                    float* __restrict values, Index plane) {
  if (n.mean.size() == 1) {
    const auto [scale, shift] = n.of_bytes(0);
    for (Index i = 0; i < count; ++i) values[i] = static_cast<float>(pixels[i]) * scale + shift;
    return;
  }
  const std::array maps{n.of_bytes(0), n.of_bytes(1), n.of_bytes(2)};
  for (Index i = 0; i < count; ++i) {
    for (Index c = 0; c < 3; ++c)
      values[c * plane + i] = static_cast<float>(pixels[3 * i + c]) * maps[c].scale + maps[c].shift;
  }
}

}  // namespace

FrameFitter::FrameFitter(const Preprocessing& input, Index widest, int threads)
    : input_(input), threads_(threads), pixels_(input.image_bytes()), values_(input.image_bytes()) {
  const Index bands =
      std::clamp<Index>(input.size.width * input.size.height / kLeastPixelsInABand, 1, std::min(threads, kMostBands));
  for (Index band = 0; band < bands; ++band) resizers_.emplace_back(input, widest);
#pragma omp parallel num_threads(threads_) if (threads_ > 1)
  {
#pragma omp barrier
  }
}

std::span<const float> FrameFitter::fit(const Frame& given) {
  const Frame frame = resizers_[0].checked(given);  // No exception may leave a thread.
  const Index width = input_.size.width;
  const Index height = input_.size.height;
  const Index bands = std::ssize(resizers_);
  const auto fit_band = [&](Index band) {
    const Index first = height * band / bands;
    const Index last = height * (band + 1) / bands;
    resizers_[band].resize(frame, pixels_, first, last);
    normalise(input_.normalisation, &pixels_[first * width * input_.channels], (last - first) * width,
              &values_[first * width], width * height);
  };
  if (bands == 1) {
    fit_band(0);
  } else {
    // With as many threads as the network's, OpenMP keeps its team.
#pragma omp parallel num_threads(threads_)  // Clang's `omp for` would allocate.
    for (Index band = omp_get_thread_num(); band < bands; band += omp_get_num_threads()) fit_band(band);
  }
  return values_;
}

}  // namespace shohin
