#include "shohin/cli/bundle.h"

#include <algorithm>
#include <cmath>

#include "shohin/core/random.h"
#include "shohin/model/decoding.h"
#include "shohin/model/deployed_model.h"
#include "shohin/model/model_file.h"

namespace shohin {

// The build embeds these files.
extern const std::span<const std::uint8_t> kBundleHeader, kBundleMain, kBundleSelfTest, kBundleMakefile;

namespace cli {
namespace {

namespace fs = std::filesystem;

/// It lies beside the program in a build folder, and in the library folder once installed.
Bytes read_runtime(std::string_view architecture) {
  const bool own = architecture == kArchitectures[kOwnArchitecture];
  const fs::path here = fs::read_symlink("/proc/self/exe").parent_path();
  const fs::path libraries = here / SHOHIN_LIBRARIES_FROM_PROGRAM;
  const auto folders =
      own ? std::array{here, libraries} : std::array{here / architecture, libraries / "shohin" / architecture};
  for (const fs::path& folder : folders) {
    if (fs::exists(folder / "libshohin_rt.a")) return read_file(folder / "libshohin_rt.a", SIZE_MAX);
  }
  const char* remedy = own                         ? "scripts/build makes it"
                       : architecture == "aarch64" ? "scripts/build-aarch64 makes it"
                                                   : "copy one there";
  throw InputError("there is no runtime for {}, as libshohin_rt.a in {} or {}; {}", architecture, folders[0].string(),
                   folders[1].lexically_normal().string(), remedy);
}

/// Soft patches of colour, under noise: both survive shrinking to any input size.
Image test_frame(ImageSize size, Random& random) {
  Image patches{{6, 5}, 3, Bytes(std::size_t{6} * 5 * 3)};
  for (std::uint8_t& value : patches.pixels) value = random.integer(0, 200);
  Image frame{size, 3, Bytes(size.width * size.height * 3)};
  Preprocessing{size}.fit(patches, frame.pixels);
  for (std::uint8_t& value : frame.pixels) value += random.integer(0, 55);
  return frame;
}

/// In the format that self_test.c describes. The answers come by the trainer's way, not by the runtime's.
Bytes self_test_data(const Model& model, const DevicePtr& trainer) {
  const ImageBatch batch(model.preprocessing, 1);
  const Tensors outputs = model.network({batch.images});
  const Tensors decoded = decode(model.tasks, outputs);
  Tensors expected;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    expected.push_back(outputs[i]);
    if (model.tasks[i].kind == Task::Kind::classification) expected.push_back(decoded[i]);
  }
  Plan plan = compile(trainer, expected);
  plan.set(batch.settings, as_floats(std::vector<WarpSettings>(1)));

  Bytes data;
  const auto append = [&](const auto& values) {
    for (const std::byte byte : std::as_bytes(std::span(values))) data.push_back(static_cast<std::uint8_t>(byte));
  };
  const auto append_count = [&](Index count) { append(std::array{static_cast<std::int32_t>(count)}); };
  constexpr std::array kSizes{ImageSize{320, 180}, ImageSize{97, 131}, ImageSize{21, 13}};
  append_count(kSizes.size());
  Random random(0, "self-test");
  Bytes fitted(model.preprocessing.image_bytes());
  for (const ImageSize size : kSizes) {
    const Image frame = test_frame(size, random);
    append_count(size.width);
    append_count(size.height);
    append(frame.pixels);
    model.preprocessing.fit(frame, fitted);
    plan.set(batch.pixels, fitted);
    plan.run();
    for (const Tensor& tensor : expected) {
      const std::vector<float> values = plan.get(tensor);
      if (!std::ranges::all_of(values, [](float value) { return std::isfinite(value); }))
        throw InputError("the model's outputs are not finite, so no board could be tested against them");
      append_count(tensor.elements());
      append(values);
    }
  }
  return data;
}

}  // namespace

fs::path write_bundle(const Model& model, const DevicePtr& trainer, const fs::path& folder,
                      std::string_view architecture) {
  if (fs::exists(folder) && !(fs::is_directory(folder) && fs::is_empty(folder)))
    throw InputError("{} already exists; give --bundle a new or an empty folder", folder.string());
  const Bytes runtime = read_runtime(architecture);
  const Bytes file = encode(for_inference(model));
  DeployedModel(file, {}).make_plan(1);  // What the runtime would refuse is better refused here than on the board.
  const Bytes answers = self_test_data(model, trainer);
  std::string makefile(as_text(kBundleMakefile));
  constexpr std::string_view kPlaceholder = "@ARCH@";
  makefile.replace(makefile.find(kPlaceholder), kPlaceholder.size(), architecture);

  fs::create_directories(folder);
  fs::path model_file = folder / "model.safetensors";
  write_file_atomically(model_file, file);
  write_file_atomically(folder / "libshohin_rt.a", runtime);
  write_file_atomically(folder / "shohin.h", kBundleHeader);
  write_file_atomically(folder / "main.c", kBundleMain);
  write_file_atomically(folder / "self_test.c", kBundleSelfTest);
  write_file_atomically(folder / "self_test.bin", answers);
  write_file_atomically(folder / "Makefile", makefile);
  return model_file;
}

}  // namespace cli
}  // namespace shohin
