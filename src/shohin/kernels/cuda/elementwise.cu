// The tasks that need no chain: optimisers, dropout's masks, the assignment of anchors and the warp.
#include "shohin/kernels/cuda/record.h"
#include "shohin/kernels/cuda/tasks.cuh"

namespace shohin::kernels::cuda {
namespace {

/// Splits an offset in a tensor, which is [channel][batch / lanes][pixel][lanes].
struct Coordinates {
  int channel, image, pixel;
};

class Unravel {
 public:
  Unravel() = default;
  Unravel(Index batch, Index lanes, Index pixels) : lanes_(lanes), pixels_(pixels), groups_(batch / lanes) {}

  SHOHIN_DEVICE Coordinates operator()(int offset) const {
    const int lane = lanes_.take(offset);
    const int pixel = pixels_.take(offset);
    const int group = groups_.take(offset);
    return {offset, group * lanes_.value() + lane, pixel};
  }

 private:
  Divisor lanes_, pixels_, groups_;
};

struct UpdateTask {
  Update update;
};

struct FloatAt {
  int offset;

  SHOHIN_ON_ANY_DEVICE float read(const float* array) const { return array[offset]; }
  SHOHIN_ON_ANY_DEVICE void write(float value, float* array) const { array[offset] = value; }
  SHOHIN_ON_ANY_DEVICE static float all(float x) { return x; }
  SHOHIN_ON_ANY_DEVICE static float sqrt(float x) { return std::sqrt(x); }
};

SHOHIN_DEVICE void compute(const UpdateTask& task, int i) { take_step(task.update, FloatAt{i}); }

struct MaskTask {
  DropMask mask;
  Unravel unravel;
};

SHOHIN_DEVICE void compute(const MaskTask& task, int i) {
  const DropMask& d = task.mask;
  const Coordinates at = task.unravel(i);
  const std::uint64_t key = random_key(d.counter[0], d.counter[1], d.stream);
  const float draw = uniform_at(key, (at.image * d.channels + at.channel) * d.pixels + at.pixel);
  d.mask[i] = draw < d.rate ? 0 : 1 / (1 - d.rate);
}

struct WarpTask {
  Warp warp;
  Unravel unravel;
  Divisor width;
};

/// One channel of a pixel, after the scene's change of colours.
SHOHIN_DEVICE float recoloured(const Warp& w, int image, const float* pixel, int c) {
  if (!w.scenes || c >= 3) return pixel[c];
  float value = 0;
  SHOHIN_UNROLL for (int from = 0; from < 3; ++from) value +=
      w.scenes[(kColours + 3 * c + from) * w.batch + image] * pixel[from];
  return value < 0 ? 0 : value > 255 ? 255 : value;
}

/// Moves a position into the image of the tile that it lies in, and returns that image.
SHOHIN_DEVICE Index enter_tile(const Warp& w, int image, float& x, float& y) {
  const auto scene = [&](int s) { return w.scenes[s * w.batch + image]; };
  const int tile = !w.scenes ? 0 : (x >= scene(kSeamX) ? 1 : 0) + (y >= scene(kSeamY) ? 2 : 0);
  if (tile > 0) x += scene(tile_setting(tile) + 1), y += scene(tile_setting(tile) + 2);
  return picked_image(w, image, tile);
}

/// All channels of one pixel.
SHOHIN_DEVICE void compute(const WarpTask& task, int i) {
  const Warp& w = task.warp;
  Coordinates at = task.unravel(i);
  const auto x = static_cast<float>(task.width.take(at.pixel));
  const auto y = static_cast<float>(at.pixel);
  const auto setting = [&](WarpSetting s) { return w.settings[s * w.batch + at.image]; };
  const auto snapped = [&](float from) { return w.nearest ? std::floor(from + 0.5F) : from; };
  float from_x = snapped(setting(kXx) * x + setting(kXy) * y + setting(kX0));
  float from_y = snapped(setting(kYx) * x + setting(kYy) * y + setting(kY0));
  const Index image = enter_tile(w, at.image, from_x, from_y);

  float sums[kMaxImageChannels] = {};
  SHOHIN_UNROLL for (int corner = 0; corner < 4; ++corner) {
    const float column = std::floor(from_x) + (corner % 2 == 0 ? 0.0F : 1.0F);
    const float row = std::floor(from_y) + (corner < 2 ? 0.0F : 1.0F);
    const float weight = (1 - std::abs(from_x - column)) * (1 - std::abs(from_y - row));
    const bool inside =
        column >= 0 && column < static_cast<float>(w.width) && row >= 0 && row < static_cast<float>(w.height);
    if (!inside || weight == 0) continue;
    const Index pixel = (image * w.height + static_cast<int>(row)) * w.width + static_cast<int>(column);
    SHOHIN_UNROLL for (int c = 0; c < kMaxImageChannels; ++c) {
      if (c < w.channels) sums[c] += weight * static_cast<float>(w.pixels[pixel * w.channels + c]);
    }
  }
  const bool cut = x >= setting(kLeft) && x < setting(kRight) && y >= setting(kTop) && y < setting(kBottom);
  SHOHIN_UNROLL for (int c = 0; c < kMaxImageChannels; ++c) {
    const float value = recoloured(w, at.image, sums, c);
    if (c < w.channels) w.output[c * w.batch * w.height * w.width + i] = cut ? 0 : value * w.scale[c] + w.shift[c];
  }
}

}  // namespace

void record(Recorder& recorder, const Update& u) {
  Footprint footprint;
  for (const float* input : {u.gradient, u.mask}) footprint.read(input, u.size);
  for (const float* one : {u.rate, u.gradient_scale, u.first_correction, u.second_correction}) footprint.read(one, 1);
  for (float* state : {u.weights, u.first_moment, u.second_moment}) footprint.write(state, u.size);
  add_task(recorder, UpdateTask{u}, u.size, footprint);
}

void record(Recorder& recorder, const DropMask& d) {
  const Index size = d.batch * d.channels * d.pixels;
  Footprint footprint;
  footprint.read(d.counter, 2);
  footprint.write(d.mask, size);
  add_task(recorder, MaskTask{d, {d.batch, d.lanes, d.pixels}}, size, footprint);
}

void record(Recorder& recorder, const Assignment& a) {
  Footprint footprint;
  footprint.read(a.points, 3 * a.anchors);
  footprint.read(a.logits, a.batch * a.classes * a.anchors);
  footprint.read(a.distances, a.batch * 4 * a.anchors);
  footprint.read(a.truths, a.batch * 5 * a.objects);
  for (int stage = 0; stage < a.stage; ++stage) {
    Assignment before = a;
    before.stage = static_cast<Assignment::Stage>(stage);
    footprint.read(a.earlier[stage], a.batch * before.rows() * before.columns());
  }
  footprint.write(a.result, a.batch * a.rows() * a.columns());
  add_task(recorder, a, a.batch * a.columns(), footprint);
}

void record(Recorder& recorder, const Warp& w) {
  const Index run = w.batch * w.height * w.width;
  Footprint footprint;
  footprint.read(w.pixels, w.images * w.height * w.width * w.channels);
  footprint.read(w.settings, kWarpSettings * w.batch);
  footprint.read(w.scenes, kSceneSettings * w.batch);
  footprint.read(w.picks, w.batch);
  footprint.write(w.output, w.channels * run);
  add_task(recorder, WarpTask{w, {w.batch, w.lanes, w.height * w.width}, Divisor(w.width)}, run, footprint);
}

}  // namespace shohin::kernels::cuda
