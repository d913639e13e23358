#include "shohin/datasets/scene.h"

#include <numbers>

#include "shohin/model/boxes.h"

namespace shohin {
namespace {

float real(Index i) { return static_cast<float>(i); }

/// The smallest box around what the warp makes of one. The warp counts from the first pixel's centre, and boxes from
/// its corner.
Box seen_through(const WarpSettings& s, const Box& box) {
  const float determinant = s.xx * s.yy - s.xy * s.yx;
  Box seen{INFINITY, INFINITY, -INFINITY, -INFINITY, box.label};
  for (const float source_x : {box.left, box.right}) {
    for (const float source_y : {box.top, box.bottom}) {
      const float u = source_x - 0.5F - s.x0;
      const float v = source_y - 0.5F - s.y0;
      const float x = (s.yy * u - s.xy * v) / determinant + 0.5F;
      const float y = (s.xx * v - s.yx * u) / determinant + 0.5F;
      seen = {std::min(seen.left, x), std::min(seen.top, y), std::max(seen.right, x), std::max(seen.bottom, y),
              box.label};
    }
  }
  return seen;
}

}  // namespace

void draw_mosaic(Batch& batch, Index n, ImageSize size, Random& random) {
  const Placement& own = batch.places[n];
  const Index seam_x = own.left + own.size.width;
  const Index seam_y = own.top + own.size.height;
  SceneSettings& scene = batch.scenes[n];
  scene.seam_x = real(seam_x) - 0.5F;
  scene.seam_y = real(seam_y) - 0.5F;
  const Index count = std::ssize(batch.places);
  for (Index corner = 1; SceneSettings::Tile& tile : scene.tiles) {
    const Index other = (n + corner * std::max<Index>(1, count / 4)) % count;
    const Placement& place = batch.places[other];
    tile = {.image = real(other),
            .x0 = real(place.left + (corner % 2 == 0 ? place.size.width : 0) - seam_x),
            .y0 = real(place.top + (corner < 2 ? place.size.height : 0) - seam_y)};
    ++corner;
  }
  batch.settings[n].x0 += real(seam_x - size.width / 2 + random.integer(-own.size.width / 2, own.size.width / 2));
  batch.settings[n].y0 += real(seam_y - size.height / 2 + random.integer(-own.size.height / 2, own.size.height / 2));
}

void draw_colours(SceneSettings& scene, float share, Index channels, Random& random) {
  const float brightness = 1 + random.uniform(-share, share);
  const float saturation = channels == 1 ? 1 : 1 + random.uniform(-share, share);
  const float hue = channels == 1 ? 0 : random.uniform(-share, share) / 4;  // In radians, about the axis of greys.
  for (int row = 0; row < 3; ++row) {
    for (int column = 0; column < 3; ++column) {
      const float across = row == column ? 0 : (column + 1) % 3 == row ? 1 : -1;
      const float turned = ((row == column ? 1.0F : 0.0F) - 1.0F / 3) * std::cos(hue) +
                           across * std::numbers::inv_sqrt3_v<float> * std::sin(hue);
      scene.colours[row][column] = brightness * (1.0F / 3 + saturation * turned);
    }
  }
}

void warp_boxes(Batch& batch, ImageSize size) {
  constexpr float kLeastInSight = 0.3F;
  const Box view{0, 0, real(size.width), real(size.height)};
  std::vector<std::vector<Box>> all(batch.boxes.size());
  for (std::size_t n = 0; n < all.size(); ++n) {
    const auto add = [&](const SceneSettings::Tile& tile) {
      for (const Box& box : batch.boxes[static_cast<std::size_t>(tile.image)]) {
        const Box seen = seen_through(batch.settings[n], moved(box, 1, 1, -tile.x0, -tile.y0));
        if (box.crowd || shared_area(seen, view) <= kLeastInSight * area_of(seen)) continue;
        all[n].push_back({std::max(seen.left, 0.0F), std::max(seen.top, 0.0F), std::min(seen.right, view.right),
                          std::min(seen.bottom, view.bottom), box.label});
      }
    };
    add({.image = static_cast<float>(n)});
    if (!batch.scenes.empty() && batch.scenes[n].is_mosaic()) std::ranges::for_each(batch.scenes[n].tiles, add);
  }
  batch.boxes = std::move(all);
}

}  // namespace shohin
