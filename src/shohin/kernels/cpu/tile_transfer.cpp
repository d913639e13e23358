#include "shohin/kernels/cpu/tile_transfer.h"

#include <bit>

#include "shohin/kernels/cpu/moves.h"

namespace shohin::kernels::cpu {
namespace {

constexpr Index kTemporaryFloats = 2048;  // Small regions go through in batches of channels up to this size.
constexpr Index kShortestDirectRow = 8;   // Vectors. Shorter rows waste the chain interpreter's blocks.

Index first_position(const SideAxis& axis, Index cell) { return cell * axis.stride + axis.lead; }
Index span_of(const SideAxis& axis, Index cells) { return (cells - 1) * axis.stride + axis.reach; }

/// A tile of several images takes them whole, so that they are one run of memory.
Range cut_along(const SideAxis& axis, Index origin, Index cells, bool whole) {
  const Index first = first_position(axis, origin);
  if (whole) return {-first, axis.size - first};
  const Range inside{std::max<Index>(0, -first), std::min(span_of(axis, cells), axis.size - first)};
  return inside.size() > 0 ? inside : Range{};
}

/// A vector can be taken from, or woven out of, two or four phases at once.
Spacing spacing_for(const TileGrid& grid, Index vector_lanes, TileTransfer::Direction direction) {
  const Index stride = grid.x().stride;
  if (stride * grid.lanes() > vector_lanes || (stride != 2 && stride != 4)) return {.cell = grid.lanes()};
  if (direction != TileTransfer::Direction::store) return {.cell = grid.lanes(), .step = stride};
  return {.cell = grid.lanes(), .ways = stride, .pitch = grid.offset(0, 1, {})};
}

}  // namespace

TileTransfer::TileTransfer(const Microkernels& simd, const TileGrid& grid, const ChainRunner& chain,
                           Direction direction, Index images, Extent counts)
    : simd_(simd),
      grid_(grid),
      chain_(chain),
      images_(images),
      moves_words_(direction == Direction::load_words),
      inlet_(direction != Direction::store ? chain.inlet() : std::nullopt),
      spacing_(spacing_for(grid, simd.lanes, direction)) {
  const Extent tile = grid.tile();
  // The first tile of each kind along an axis.
  const auto kinds = [&](Index Extent::* axis) {
    std::vector<Index> origins;
    Extent origin;
    for (Cut previous{}; origin.*axis < counts.*axis * tile.*axis; origin.*axis += tile.*axis) {
      if (const Cut cut = cut_at(origin); cut != std::exchange(previous, cut)) origins.push_back(origin.*axis);
    }
    return origins;
  };
  const std::vector<Index> rows = kinds(&Extent::rows);
  const std::vector<Index> columns = kinds(&Extent::columns);
  for (const Index image : kinds(&Extent::images)) {
    for (const Index row : rows) {
      for (const Index column : columns) {
        const Route& route = routes_.emplace_back(plan_route(cut_at({image, row, column}), direction));
        if (route.direct || inlet_) continue;
        const Box box = box_of(route.cut, {}, {});
        temporary_size_ = std::max({temporary_size_, kTemporaryFloats, box.rows * box.length + simd.lanes});
      }
    }
  }
}

TileTransfer::Cut TileTransfer::cut_at(Extent origin) const {
  const Extent tile = grid_.tile();
  return {std::min(tile.images, images_ - origin.images), cut_along(grid_.y(), origin.rows, tile.rows, tile.images > 1),
          cut_along(grid_.x(), origin.columns, tile.columns, tile.images > 1)};
}

Box TileTransfer::box_of(const Cut& cut, Extent origin, Range channels) const {
  const SideAxis& y = grid_.y();
  const SideAxis& x = grid_.x();
  const Index row = origin.images * y.size + first_position(y, origin.rows) + cut.rows.first;
  Box box{.channels = channels,
          .offset = (row * x.size + first_position(x, origin.columns) + cut.columns.first) * grid_.lanes(),
          .length = cut.columns.size() * grid_.lanes(),
          .rows = cut.images * cut.rows.size(),
          .row_pitch = x.size * grid_.lanes()};
  if (cut.columns.size() == x.size) box.length *= std::exchange(box.rows, 1);
  return box;
}

TileTransfer::Route TileTransfer::plan_route(const Cut& cut, Direction direction) const {
  const Extent tile = grid_.tile();
  const Cut full{tile.images, {0, span_of(grid_.y(), tile.rows)}, {0, span_of(grid_.x(), tile.columns)}};
  Route route{.cut = cut, .padded = cut != full || tile.columns * grid_.lanes() % simd_.lanes != 0};
  if (cut.rows.size() * cut.columns.size() == 0) return route;

  const Index length = cut.columns.size() * grid_.lanes();
  const bool one_run = grid_.line_pitch() == length;
  if (tile.images > 1) {  // Only a grid with no padding at all has its images back to back.
    route.direct =
        one_run && grid_.image_pitch() == cut.rows.size() * length && cut.rows.first == 0 && cut.columns.first == 0;
  } else {
    const bool moves_are_better = cut.rows.size() > 1 && (inlet_ || cut.columns.size() == grid_.x().size);
    route.direct = one_run || length >= kShortestDirectRow * simd_.lanes || !moves_are_better;
    route.by_rows = !one_run;
  }
  route.direct = route.direct && grid_.keeps_order() && !moves_words_;  // A chain would flush those that look denormal.
  if (!route.direct) route.moves = plan_moves(origins_of(cut, direction), simd_.lanes, spacing_);
  return route;
}

std::vector<std::int32_t> TileTransfer::origins_of(const Cut& cut, Direction direction) const {
  struct Place {
    Index in_grid, in_cut;
  };
  // The cells of all phases along an axis that lie inside the cut.
  const auto places = [&](const SideAxis& axis, Index cells, Range inside, auto offset_of) {
    std::vector<Place> found;
    for (Index phase = 0; phase < std::ssize(axis.phases); ++phase) {
      for (Index cell = 0; cell < cells + axis.halo; ++cell) {
        const Index at = cell * axis.stride + axis.phases[phase];
        if (at >= inside.first && at < inside.last) found.push_back({offset_of(phase, cell), at - inside.first});
      }
    }
    return found;
  };
  const Extent tile = grid_.tile();
  const Index lanes = grid_.lanes();
  const auto rows =
      places(grid_.y(), tile.rows, cut.rows, [&](Index p, Index i) { return grid_.offset(p, 0, {0, i, 0}) / lanes; });
  const auto columns = places(grid_.x(), tile.columns, cut.columns,
                              [&](Index p, Index i) { return grid_.offset(0, p, {0, 0, i}) / lanes; });

  const bool loads = direction != Direction::store;
  const Index width = inlet_ ? grid_.x().size : cut.columns.size();  // Of the tensor, or of the temporary copy.
  std::vector<std::int32_t> origins(loads ? grid_.channel_pitch() / lanes : cut.images * cut.rows.size() * width,
                                    kNoOrigin);
  for (Index image = 0; image < cut.images; ++image) {
    const Index start = image * grid_.image_pitch() / lanes;
    for (const Place row : rows) {
      for (const Place column : columns) {
        const Index in_grid = start + row.in_grid + column.in_grid;
        const Index in_tensor = (image * cut.rows.size() + row.in_cut) * width + column.in_cut;
        origins[loads ? in_grid : in_tensor] = static_cast<std::int32_t>((loads ? in_tensor : in_grid) * lanes);
      }
    }
  }
  return origins;
}

const TileTransfer::Route& TileTransfer::route_at(Extent origin) const {
  return *std::ranges::find(routes_, cut_at(origin), &Route::cut);
}

Index TileTransfer::place_in_grid(const Route& route, Box& box) const {
  if (route.by_rows) {
    box.length = route.cut.columns.size() * grid_.lanes();
    box.rows = route.cut.rows.size();
  }
  return route.cut.rows.first * grid_.line_pitch() + route.cut.columns.first * grid_.lanes();
}

GatherCall TileTransfer::gather_for(const Route& route) const {
  return {.moves = route.moves.data(), .count = std::ssize(route.moves), .spacing = spacing_};
}

void TileTransfer::load(Extent origin, Range channels, Staging& staging) const {
  const Route& route = route_at(origin);
  if (std::exchange(staging.cleared_for, &route) != &route && route.padded) {
    // The C library clears memory with the widest vectors.
    std::bit_cast<std::uint32_t>(staging.padding) == 0 ? std::fill_n(staging.grid, staging.size, 0.0F)
                                                       : std::fill_n(staging.grid, staging.size, staging.padding);
  }
  Box box = box_of(route.cut, origin, channels);
  if (route.direct) {
    float* const start = staging.grid + place_in_grid(route, box);
    return chain_.fill(box, start, {grid_.channel_pitch(), grid_.line_pitch()});
  }
  if (route.moves.empty()) return;

  GatherCall call = gather_for(route);
  call.to_pitch = grid_.channel_pitch();
  call.padding = moves_words_ ? &staging.padding : nullptr;
  const auto gather = [&](Range some, const Inlet& from, Index pitch) {
    call.from = from;
    call.from_pitch = pitch;
    call.to = staging.grid + (some.first - channels.first) * call.to_pitch;
    call.channels = some.size();
    simd_.gather(call);
  };
  if (inlet_)
    return gather(channels, inlet_->at(channels.first, channels.first * chain_.run() + box.offset), chain_.run());
  const Pitch pitch{box.rows * box.length, route.cut.columns.size() * grid_.lanes()};
  for_each_block(channels, temporary_size_ / pitch.channel, [&](Range some) {
    box.channels = some;
    chain_.fill(box, staging.temporary, pitch);
    gather(some, {staging.temporary}, pitch.channel);
  });
}

void TileTransfer::store(Extent origin, Range channels, const float* grid, float* temporary, Partial* partials) const {
  const Route& route = route_at(origin);
  Box box = box_of(route.cut, origin, channels);
  if (route.direct) {
    const float* const start = grid + place_in_grid(route, box);
    return chain_.drain(box, start, {grid_.channel_pitch(), grid_.line_pitch()}, partials);
  }

  const Pitch pitch{box.rows * box.length + simd_.lanes, route.cut.columns.size() * grid_.lanes()};
  GatherCall call = gather_for(route);
  call.from_pitch = grid_.channel_pitch();
  call.to = temporary;
  call.to_pitch = pitch.channel;
  for_each_block(channels, temporary_size_ / pitch.channel, [&](Range some) {
    call.from = {grid + (some.first - channels.first) * call.from_pitch};
    call.channels = some.size();
    simd_.gather(call);
    box.channels = some;
    chain_.drain(box, temporary, pitch, partials);
  });
}

}  // namespace shohin::kernels::cpu
