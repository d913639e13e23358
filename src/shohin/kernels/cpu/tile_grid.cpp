#include "shohin/kernels/cpu/tile_grid.h"

namespace shohin::kernels::cpu {
namespace {

constexpr Index kTemporaryFloats = 2048;  // Small regions go through in batches of channels up to this size.
constexpr Index kShortestDirectRow = 8;   // Vectors. Shorter rows waste the chain interpreter's blocks.

/// The tensor positions under the `count` cells of a tile that starts at cell `origin`.
Range positions(const SideAxis& axis, Index origin, Index count) {
  const Index first = (origin + axis.lead) * axis.stride;
  return {std::clamp<Index>(first, 0, axis.size),
          std::clamp<Index>(first + (count + axis.halo) * axis.stride, 0, axis.size)};
}

/// The cells of one phase that lie inside the tensor.
struct Span {
  Index cell, position, count;

  Span(const SideAxis& axis, Index phase, Index origin, Index cells) {
    const Index first = origin + axis.lead;
    const Index available = axis.stride == 1 ? axis.size : ceil_div(axis.size - phase, axis.stride);
    cell = std::max<Index>(0, -first);
    position = (first + cell) * axis.stride + phase;
    count = std::min(cells + axis.halo, available - first) - cell;
  }
};

}  // namespace

TileGrid::TileGrid(const Microkernels& simd, SideAxis y, SideAxis x, Index images, Index lanes, Extent tile,
                   Extent margin)
    : simd_(simd),
      y_(std::move(y)),
      x_(std::move(x)),
      images_(images),
      lanes_(lanes),
      tile_(tile),

      whole_images_(tile.images > 1) {
  pitches_.row = (tile.columns + margin.columns) * lanes;
  pitches_.image = (tile.rows + margin.rows) * pitches_.row;
  pitches_.phase = round_up(tile.images * pitches_.image, simd.lanes);
  // An odd number of lines spreads a column of channels over all cache sets. The spare line is there for
  // the last vector of a tile, which may overhang it.
  const Index lines = ceil_div(std::ssize(y_.phases) * std::ssize(x_.phases) * pitches_.phase, kCacheLine) + 1;
  pitches_.channel = (lines | 1) * kCacheLine;
  const Index rows = whole_images_ ? y_.size : std::min(y_.size, (tile.rows + y_.halo) * y_.stride);
  const Index columns = whole_images_ ? x_.size : std::min(x_.size, (tile.columns + x_.halo) * x_.stride);
  temporary_size_ = std::max(kTemporaryFloats, round_up(tile.images * rows * columns * lanes, kCacheLine));
}

bool TileGrid::clipped(Extent origin) const {
  return origin.images + tile_.images > images_ ||
         positions(y_, origin.rows, tile_.rows).size() != (tile_.rows + y_.halo) * y_.stride ||
         positions(x_, origin.columns, tile_.columns).size() != (tile_.columns + x_.halo) * x_.stride;
}

TileGrid::Region TileGrid::region(Extent origin, Range channels) const {
  Region r{.images = std::min(tile_.images, images_ - origin.images),
           .rows = whole_images_ ? Range{0, y_.size} : positions(y_, origin.rows, tile_.rows),
           .columns = whole_images_ ? Range{0, x_.size} : positions(x_, origin.columns, tile_.columns),
           .box = {channels}};
  r.box.offset = ((origin.images * y_.size + r.rows.first) * x_.size + r.columns.first) * lanes_;
  r.box.length = r.columns.size() * lanes_;
  r.box.row_pitch = x_.size * lanes_;
  r.box.rows = r.images * r.rows.size();
  if (r.columns.size() == x_.size) r.box.length *= std::exchange(r.box.rows, 1);
  return r;
}

Box TileGrid::box(Extent origin, Range channels) const { return region(origin, channels).box; }

bool TileGrid::is_direct(Region& r, Extent origin, Index& start) const {
  if (y_.stride > 1 || x_.stride > 1) return false;
  const Index length = r.columns.size() * lanes_;
  if (whole_images_) {  // Only a grid with no padding at all has its images back to back.
    start = 0;
    return y_.lead == 0 && x_.lead == 0 && pitches_.row == length && pitches_.image == y_.size * length;
  }
  start = (r.rows.first - origin.rows - y_.lead) * pitches_.row + (r.columns.first - origin.columns - x_.lead) * lanes_;
  if (pitches_.row == length) return true;
  if (length < kShortestDirectRow * simd_.lanes && r.columns.size() == x_.size && r.rows.size() > 1) return false;
  r.box.length = length;
  r.box.rows = r.rows.size();
  return true;
}

/// Calls `copy(call, in_region, in_grid)` for each phase. The call's strides go from the region to the grid.
template <class Copy>
void TileGrid::for_each_phase(const Region& r, Extent origin, Index channels, Pitch pitch, Copy copy) const {
  Index phase = 0;
  for (const Index row_phase : y_.phases) {
    const Span rows(y_, row_phase, origin.rows, tile_.rows);
    for (const Index column_phase : x_.phases) {
      const Span columns(x_, column_phase, origin.columns, tile_.columns);
      const Index in_grid = phase++ * pitches_.phase + rows.cell * pitches_.row + columns.cell * lanes_;
      if (rows.count <= 0 || columns.count <= 0) continue;
      copy(CopyCall{.from = nullptr,
                    .to = nullptr,
                    .channels = channels,
                    .images = r.images,
                    .rows = rows.count,
                    .cells = columns.count,
                    .lanes = lanes_,
                    .from_strides = {pitch.channel, r.rows.size() * pitch.row, y_.stride * pitch.row,
                                     x_.stride * lanes_},
                    .to_strides = {pitches_.channel, pitches_.image, pitches_.row, lanes_}},
           (rows.position - r.rows.first) * pitch.row + (columns.position - r.columns.first) * lanes_, in_grid);
    }
  }
}

void TileGrid::load(const ChainRunner& source, Extent origin, Range channels, float* grid, float* temporary) const {
  Region r = region(origin, channels);
  const Index size = r.box.rows * r.box.length;
  if (size == 0) return;
  if (Index start = 0; is_direct(r, origin, start))
    return source.fill(r.box, grid + start, {pitches_.channel, pitches_.row});

  const float* const plain = source.plain_source();
  const Pitch pitch = plain ? Pitch{source.run(), r.box.row_pitch} : Pitch{size, r.columns.size() * lanes_};
  const Index batch = plain ? channels.size() : temporary_size_ / size;
  for (Index c = channels.first; c < channels.last; c += batch, grid += batch * pitches_.channel) {
    r.box.channels = {c, std::min(c + batch, channels.last)};
    if (!plain) source.fill(r.box, temporary, pitch);
    const float* from = plain ? plain + c * source.run() + r.box.offset : temporary;
    for_each_phase(r, origin, r.box.channels.size(), pitch, [&](CopyCall call, Index in_region, Index in_grid) {
      call.from = from + in_region;
      call.to = grid + in_grid;
      simd_.copy(call);
    });
  }
}

void TileGrid::store(const ChainRunner& sink, Extent origin, Range channels, const float* grid, float* temporary,
                     Partial* partials) const {
  Region r = region(origin, channels);
  if (Index start = 0; is_direct(r, origin, start)) {
    return sink.drain(r.box, grid + start, {pitches_.channel, pitches_.row}, partials);
  }

  const Pitch pitch{r.box.rows * r.box.length, r.columns.size() * lanes_};
  const Index batch = temporary_size_ / pitch.channel;
  for (Index c = channels.first; c < channels.last; c += batch, grid += batch * pitches_.channel) {
    r.box.channels = {c, std::min(c + batch, channels.last)};
    for_each_phase(r, origin, r.box.channels.size(), pitch, [&](CopyCall call, Index in_region, Index in_grid) {
      std::swap(call.from_strides, call.to_strides);
      call.from = grid + in_grid;
      call.to = temporary + in_region;
      simd_.copy(call);
    });
    sink.drain(r.box, temporary, pitch, partials);
  }
}

}  // namespace shohin::kernels::cpu
