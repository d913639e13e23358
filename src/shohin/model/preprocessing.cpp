#include "shohin/model/preprocessing.h"

#include <algorithm>
#include <cmath>

#include "shohin/core/error.h"

namespace shohin {
namespace {

/// The inputs of one output pixel along one axis.
struct Filter {
  Index first;
  std::vector<float> weights;

  Filter(Index at, Index out, Index in) {
    const double scale = static_cast<double>(in) / static_cast<double>(out);
    const double radius = std::max(1.0, scale);
    const double centre = (static_cast<double>(at) + 0.5) * scale - 0.5;
    first = std::max<Index>(0, std::lround(std::floor(centre - radius)) + 1);
    float total = 0;
    for (Index i = first; i < in && static_cast<double>(i) < centre + radius; ++i) {
      total += weights.emplace_back(static_cast<float>(1 - std::abs(static_cast<double>(i) - centre) / radius));
    }
    for (float& weight : weights) weight /= total;
  }
};

/// Rec. 601 luma.
float grey_of(const float* rgb) { return 0.299F * rgb[0] + 0.587F * rgb[1] + 0.114F * rgb[2]; }

/// Writes one row of `channels` channels, and returns its end.
template <int From>
std::uint8_t* blend_columns(const std::vector<float>& row, const std::vector<Filter>& columns, Index channels,
                            std::uint8_t* out) {
  for (const Filter& column : columns) {
    float pixel[3] = {0.5F, 0.5F, 0.5F};  // So that the conversion to bytes rounds.
    for (const float* from = &row[column.first * From]; const float weight : column.weights) {
      for (int c = 0; c < From; ++c) pixel[c] += weight * *from++;
    }
    if (From == 1) pixel[1] = pixel[2] = pixel[0];
    if (channels < From) pixel[0] = grey_of(pixel);
    for (Index c = 0; c < channels; ++c) *out++ = static_cast<std::uint8_t>(pixel[c]);
  }
  return out;
}

}  // namespace

void Preprocessing::check() const {
  if (std::min(size.width, size.height) < 1 || std::max(size.width, size.height) > kLargestInputSide) {
    throw InputError("an input's sides must be 1 to {}, not {}x{}", kLargestInputSide, size.width, size.height);
  }
  if (channels != 1 && channels != 3) throw InputError("an input has 1 or 3 channels, not {}", channels);
  if (std::ssize(normalisation.mean) != channels || std::ssize(normalisation.std) != channels) {
    throw InputError("images of {} channel(s) need one mean and one std each, not {} and {}", channels,
                     normalisation.mean.size(), normalisation.std.size());
  }
  for (Index c = 0; c < channels; ++c) {
    if (!std::isfinite(normalisation.mean[c]) || !std::isfinite(normalisation.std[c]) || normalisation.std[c] <= 0) {
      throw InputError("each mean must be finite, and each std positive");
    }
  }
}

void Preprocessing::fit(const Image& image, std::span<std::uint8_t> out) const {
  if (image.size == size && image.channels == channels) return void(std::ranges::copy(image.pixels, out.begin()));

  std::vector<Filter> columns;
  for (Index x = 0; x < size.width; ++x) columns.emplace_back(x, size.width, image.size.width);
  // Rows are blended first: that pass sees the most pixels, and vectorises.
  std::vector<float> row(image.size.width * image.channels);
  std::uint8_t* next = out.data();
  for (Index y = 0; y < size.height; ++y) {
    const Filter rows(y, size.height, image.size.height);
    std::ranges::fill(row, 0.0F);
    for (const std::uint8_t* from = &image.pixels[rows.first * row.size()]; const float weight : rows.weights) {
      for (float& sum : row) sum += weight * static_cast<float>(*from++);
    }
    next = (image.channels == 1 ? blend_columns<1> : blend_columns<3>)(row, columns, channels, next);
  }
}

ImageBatch::ImageBatch(const Preprocessing& p, Index batch)
    : pixels(input("pixels", {batch, p.size.height, p.size.width, p.channels}, DataType::uint8)),
      settings(input("warp settings", {batch, kWarpSettings})),
      images(warp(pixels, settings, p.normalisation)) {}

}  // namespace shohin
