#include "runtime/fixtures.h"

#include <cmath>

#include "shohin/nn/zoo.h"

namespace shohin::test {

Image photo(ImageSize size, std::uint64_t seed) {
  const Floats waves = Random(seed, "photo").uniforms(9, -6, 6);
  Image image{size, 3, {}};
  for (Index y = 0; y < size.height; ++y) {
    for (Index x = 0; x < size.width; ++x) {
      for (Index c = 0; c < 3; ++c) {
        const float phase = waves[c] + waves[3 + c] * x / size.width + waves[6 + c] * y / size.height;
        image.pixels.push_back(static_cast<std::uint8_t>(128 + 120 * std::sin(phase)));
      }
    }
  }
  return image;
}

Model model_from_zoo(const char* name, Index channels) {
  const ZooNetwork zoo = *find_in_zoo(name);
  const ImageSize size = zoo.dense ? ImageSize{64, 32} : ImageSize{24, 16};
  Model model{name,
              zoo.build(channels, size.height, size.width, 3),
              {size, channels, {Floats(channels, 0.4F), Floats(channels, 0.3F)}},
              {zoo.dense ? Task{"map", {}, Task::Kind::tensor} : Task{"pet", {"cat", "dog", "ü"}}}};
  constexpr Index kImages = 16;
  const Index image_bytes = model.preprocessing.image_bytes();
  Bytes pixels(kImages * image_bytes);
  for (Index i = 0; i < kImages; ++i)
    model.preprocessing.fit(photo(size, i), std::span(pixels).subspan(i * image_bytes, image_bytes));
  const ImageBatch batch(model.preprocessing, kImages);
  Plan plan = compile(open_cpu({.threads = 1}), model.network({batch.images}),
                      {.mode = Mode::training, .restart_statistics = true});
  plan.set(batch.pixels, pixels);
  plan.set(batch.settings, as_floats(std::vector<WarpSettings>(kImages)));
  plan.run();
  return model;
}

namespace {

constexpr std::uint8_t kJunk = 0xa5;

std::uint8_t dot(const std::uint8_t* rgb, double offset, double r, double g, double b) {
  return static_cast<std::uint8_t>(std::lround(offset + (r * rgb[0] + g * rgb[1] + b * rgb[2]) / 255));
}

/// Of a pair of pixels: U at the even one and V at the odd one.
std::uint8_t chroma_of(const std::uint8_t* rgb, Index x) {
  const auto u = [](const std::uint8_t* pixel) { return dot(pixel, 128, -37.797, -74.203, 112); };
  const auto v = [](const std::uint8_t* pixel) { return dot(pixel, 128, 112, -93.786, -18.214); };
  return (x % 2 == 0 ? u(rgb) + u(rgb + 3) + 1 : v(rgb - 3) + v(rgb)) / 2;
}

Bytes pixel_as(shohin_pixel_format format, const std::uint8_t* rgb, Index x) {
  const std::uint8_t luma = dot(rgb, 16, 65.481, 128.553, 24.966);
  switch (format) {
    case SHOHIN_RGB: return {rgb[0], rgb[1], rgb[2]};
    case SHOHIN_BGR: return {rgb[2], rgb[1], rgb[0]};
    case SHOHIN_RGBA: return {rgb[0], rgb[1], rgb[2], kJunk};
    case SHOHIN_BGRA: return {rgb[2], rgb[1], rgb[0], kJunk};
    case SHOHIN_GREY: return {dot(rgb, 0, 76.245, 149.685, 29.07)};
    case SHOHIN_NV12: return {luma};
    default: return {luma, chroma_of(rgb, x)};
  }
}

}  // namespace

Encoded::Encoded(const Image& image, shohin_pixel_format format, int gap) {
  const auto [width, height] = image.size;
  for (Index y = 0; y < height; ++y) {
    for (Index x = 0; x < width; ++x) {
      for (const std::uint8_t byte : pixel_as(format, &image.pixels[(y * width + x) * 3], x)) bytes.push_back(byte);
    }
    bytes.resize(bytes.size() + gap, kJunk);
  }
  const auto stride = static_cast<std::int32_t>(std::ssize(bytes) / height);
  for (Index y = 0; format == SHOHIN_NV12 && y < height; y += 2) {
    for (Index x = 0; x < width; ++x) {
      const std::uint8_t* above = &image.pixels[(y * width + x) * 3];
      bytes.push_back((chroma_of(above, x) + chroma_of(above + width * 3, x) + 1) / 2);
    }
    bytes.resize(bytes.size() + gap, kJunk);
  }
  frame = {bytes.data(), static_cast<std::int32_t>(width), static_cast<std::int32_t>(height), gap > 0 ? stride : 0,
           format};
}

ModelHandle open(const Model& model, const shohin_model_options& options) {
  Bytes bytes = encode(model);
  shohin_model* opened = nullptr;
  const shohin_status status = shohin_model_open_memory(bytes.data(), bytes.size(), &options, &opened);
  REQUIRE_MESSAGE(status == SHOHIN_OK, std::string(shohin_last_error()));
  std::ranges::fill(bytes, 0xff);  // The model must not need them any more.
  return {opened, shohin_model_close};
}

ContextHandle context_for(const ModelHandle& model, int threads) {
  const shohin_context_options options{.threads = threads};
  shohin_context* context = nullptr;
  const shohin_status status = shohin_context_create(model.get(), &options, &context);
  REQUIRE_MESSAGE(status == SHOHIN_OK, std::string(shohin_last_error()));
  return {context, shohin_context_destroy};
}

Floats output_for(const ContextHandle& context, const shohin_frame& frame) {
  shohin_tensor tensor;
  if (shohin_run_frame(context.get(), &frame) || shohin_get_tensor(context.get(), nullptr, &tensor)) return {};
  return {tensor.values, tensor.values + tensor.count};
}

void check_status(shohin_status actual, shohin_status expected, std::string_view words) {
  const std::string message = shohin_last_error();
  INFO(message, " should contain ", words);
  CHECK(actual == expected);
  CHECK(message.find(words) != std::string::npos);
}

}  // namespace shohin::test
