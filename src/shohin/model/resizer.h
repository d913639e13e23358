// Brings frames of any size and format to a network's input. Training, prediction and the runtime all do it here.
#pragma once

#include <memory>
#include <span>

#include "shohin/model/frame.h"
#include "shohin/model/preprocessing.h"

namespace shohin {

/// Uses a triangle filter that widens to average what it shrinks. Every processor gives the same bytes.
class Resizer {
 public:
  /// Takes all the memory that frames of up to `widest` pixels need.
  Resizer(const Preprocessing&, Index widest);

  /// Writes [height][width][channels]. Allocates nothing. Throws an InputError if the frame's fields do not agree.
  void resize(const Frame&, std::span<std::uint8_t> out);

 private:
  /// The pixels of a row that one output pixel blends.
  struct Column {
    Index first, count;
    const float* weights;
  };

  void list_columns(Index width);
  template <PixelFormat Format>
  void resize_as(const Frame&, std::uint8_t* out);

  Preprocessing input_;
  ImageSize to_;  // Of the frame at hand, within the input.
  Index channels_, widest_;
  std::vector<Column> columns_;
  // Left uninitialised, so that what no frame reaches never becomes resident.
  std::unique_ptr<float[]> weights_, row_;
};

}  // namespace shohin
