// Brings frames of any size and format to a network's input. Training, prediction and the runtime all do it here.
#pragma once

#include <memory>
#include <span>

#include "shohin/model/frame.h"
#include "shohin/model/preprocessing.h"

/// For a plain loop that the compiler vectorises. The loader picks the copy that the processor runs.
#if defined(__x86_64__) && !defined(SHOHIN_NO_CLONES)
#define SHOHIN_ALSO_FOR_AVX2 [[gnu::target_clones("avx2", "default")]]
#else
#define SHOHIN_ALSO_FOR_AVX2
#endif

namespace shohin {

/// Uses a triangle filter that widens to average what it shrinks. Every processor gives the same bytes.
class Resizer {
 public:
  /// Takes all the memory that frames of up to `widest` pixels need.
  Resizer(const Preprocessing&, Index widest);

  /// The frame with its defaults filled in. Throws an InputError if its fields do not agree.
  Frame checked(Frame) const;
  /// Of a checked frame, writes the rows from `first` up to `last` of [height][width][channels]. Allocates nothing.
  void resize(const Frame&, std::span<std::uint8_t> out, Index first, Index last);

 private:
  void list_columns(Index width);
  template <PixelFormat Format>
  void resize_as(const Frame&, Index first, Index last, std::uint8_t* out);

  Preprocessing input_;
  ImageSize to_;  // Of the frame at hand, within the input.
  Index channels_, widest_;
  // Each output pixel blends `taps_` pixels of a row, from its first on.
  std::pair<Index, Index> listed_;  // The two widths that they are for.
  Index taps_ = 0;
  std::vector<Index> firsts_;
  // Left uninitialised, so that what no frame reaches never becomes resident.
  std::unique_ptr<float[]> weights_, row_;
};

}  // namespace shohin
