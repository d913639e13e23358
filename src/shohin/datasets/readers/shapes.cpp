// Renders builtin:shapes: solids before a wall, seen head-on and lit from the upper left. X runs right, y down, and z
// towards the viewer.
#include <algorithm>
#include <numbers>
#include <numeric>

#include "shohin/core/random.h"
#include "shohin/datasets/readers/readers.h"

namespace shohin {
namespace {

using Vector = std::array<float, 3>;

constexpr int kScenes = 500;
constexpr Index kSide = 32;
constexpr Vector kLight{-0.48F, -0.6F, 0.64F};
constexpr float kAmbient = 0.15F;
constexpr float kEdgeReach = 3;  // In pixels. With thin edges, an L1 loss is nearly content with none.

struct Surface {
  Vector colour;
  Vector normal{0, 0, 1};
  float edge = 0;
};

class Solid {
 public:
  explicit Solid(Random& random)
      : kind_(static_cast<Kind>(random.integer(0, 2))),
        colour_{random.uniform(0.4F, 1), random.uniform(0.4F, 1), random.uniform(0.4F, 1)},
        x_(random.uniform(8, kSide - 8)),
        y_(random.uniform(8, kSide - 8)),
        radius_(random.uniform(6, kind_ == Kind::sphere ? 12 : 8)),
        angle_(random.uniform(0, std::numbers::pi_v<float>)) {}

  /// Draws it over whatever is at a point.
  void cover(float x, float y, Surface& surface) const {
    const float cosine = std::cos(angle_);
    const float sine = std::sin(angle_);
    // Along its own axes, in radii. A capsule is a sphere whose centre is a line.
    float u = (cosine * (x - x_) + sine * (y - y_)) / radius_;
    float v = (cosine * (y - y_) - sine * (x - x_)) / radius_;
    if (kind_ == Kind::capsule) u -= std::clamp(u, -1.0F, 1.0F);
    const float distance = kind_ == Kind::pyramid ? std::max(std::abs(u), std::abs(v)) : std::hypot(u, v);
    const float edge = 1 - std::abs(distance - 1) * radius_ / kEdgeReach;
    surface.edge = std::max(edge, distance < 1 ? 0 : surface.edge);
    if (distance >= 1) return;

    if (kind_ == Kind::pyramid) {
      constexpr float kSlope = 0.6F;
      const bool faces_along = std::abs(u) > std::abs(v);
      u = faces_along ? std::copysign(kSlope, u) : 0;
      v = faces_along ? 0 : std::copysign(kSlope, v);
    }
    surface.colour = colour_;
    surface.normal = {cosine * u - sine * v, sine * u + cosine * v, std::sqrt(std::max(0.0F, 1 - u * u - v * v))};
  }

 private:
  enum class Kind : std::uint8_t { sphere, capsule, pyramid };

  Kind kind_;
  Vector colour_;
  float x_, y_, radius_, angle_;
};

void add_value(Image& image, float share) { image.pixels.push_back(std::lround(255 * share)); }

Sample scene(Random& random, const std::shared_ptr<const PixelCoding>& grey,
             const std::shared_ptr<const PixelCoding>& colour) {
  const Surface wall{{random.uniform(0, 0.3F), random.uniform(0, 0.3F), random.uniform(0, 0.3F)}};
  std::vector<Solid> solids;
  for (Index left = random.integer(1, 2); left > 0; --left) solids.emplace_back(random);
  Image photo{{kSide, kSide}, 3};
  Image edges{photo.size, 1};
  Image normals = photo;
  Image shading = edges;
  for (Index y = 0; y < kSide; ++y) {
    for (Index x = 0; x < kSide; ++x) {
      Surface surface = wall;
      for (const Solid& solid : solids)
        solid.cover(static_cast<float>(x) + 0.5F, static_cast<float>(y) + 0.5F, surface);
      const float facing = std::inner_product(kLight.begin(), kLight.end(), surface.normal.begin(), 0.0F);
      const float light = std::lerp(kAmbient, 1.0F, std::max(facing, 0.0F));
      for (const float channel : surface.colour) add_value(photo, channel * light);
      for (const float component : surface.normal) add_value(normals, (component + 1) / 2);
      add_value(edges, surface.edge);
      add_value(shading, light);
    }
  }
  return {.image = photo, .labels = {0, 0, 0}, .maps = {{"", grey, edges}, {"", colour, normals}, {"", grey, shading}}};
}

}  // namespace

Dataset builtin_shapes() {
  constexpr Task::Kind kDense = Task::Kind::dense_regression;
  Dataset dataset{.format = "built-in",
                  .tasks = {{"edges", {}, kDense}, {"normals", {}, kDense, 3}, {"shading", {}, kDense}},
                  .is_split = false};
  const auto grey = std::make_shared<const PixelCoding>();
  const auto colour = std::make_shared<const PixelCoding>(PixelCoding{.channels = 3});
  Random random(0, "shapes");
  for (int i = 0; i < kScenes; ++i) dataset.splits[kTrain].push_back(scene(random, grey, colour));
  return dataset;
}

}  // namespace shohin
