#include "shohin/nn/onnx/file.h"

#include "shohin/nn/layers.h"
#include "shohin/nn/onnx/export.h"
#include "shohin/nn/onnx/import.h"
#include "support/checks.h"

namespace shohin::test {
namespace {

/// One of protobuf's fields with a length, which must be under 128.
std::string field(int number, const std::string& bytes) {
  return std::string{static_cast<char>(number << 3 | 2), static_cast<char>(bytes.size())} + bytes;
}

/// A file whose initializer "w", of two floats, is external. Protobuf merges a message that is appended to another.
std::string with_external_weight(const std::map<std::string, std::string>& reference) {
  std::string tensor = "\x08\x02\x10\x01\x70\x01" + field(8, "w");  // dims, data_type and data_location.
  for (const auto& [key, value] : reference) tensor += field(13, field(1, key) + field(2, value));
  return std::string(as_text(encode(onnx::File{.outputs = {{"w"}}}))) + field(7, field(5, tensor));
}

TEST_CASE("external weights are read from the model's folder, and from nowhere else") {
  const ScratchFolder folder;
  const Floats values{1, 2, 3};
  const std::string bytes(reinterpret_cast<const char*>(values.data()), sizeof(float) * values.size());
  folder.write("model/data/weights", bytes);
  std::filesystem::create_symlink(folder.write("private", bytes), folder / "model/link");
  const auto read = [&](const std::map<std::string, std::string>& reference) {
    return onnx::with_file(folder.write("model/net.onnx", with_external_weight(reference)),
                           [](const onnx::File& file) { return file.initializers.at("w")->reals; });
  };
  CHECK(read({{"location", "data/weights"}}) == Floats{1, 2});
  CHECK(read({{"location", "data/weights"}, {"offset", "4"}, {"length", "8"}}) == Floats{2, 3});
  for (const char* location : {"../private", "data/../../private", "link", "/private"})
    check_refused([&] { read({{"location", location}}); }, "outside the model's folder");
  check_refused([&] { read({{"location", "absent"}}); }, "tensor 'w': its data is in 'absent', which is missing");
  check_refused([&] { read({{"location", "data/weights"}, {"offset", "8"}}); }, "too short");
  check_refused([&] { read({{"location", "data/weights"}, {"offset", "-4"}}); }, "no place in a file");
  check_refused([&] { read({{"location", "data/weights"}, {"length", "12"}}); }, "not its shape's");
}

TEST_CASE("a tensor whose values do not fill its shape is refused") {
  const auto huge = std::make_shared<const onnx::Constant>(onnx::Constant{.shape = {40'000, 40'000}, .reals = {1}});
  check_refused([&] { onnx::decode(encode(onnx::File{.outputs = {{"w"}}, .initializers = {{"w", huge}}}), {}); },
                "do not fill");
}

TEST_CASE("a file that is cut short is refused, and one with a damaged byte is refused or runs") {
  const Tensor x = input("x", {1, 1, 4, 4});
  const Tensor maps = max_pool(relu6(conv_bn(Scope(), x, 2, {.kernel = 2})));
  const Tensor wider = concat({upsample(maps, 2), pad(slice(x, 2, {1}), 2, 1, 0)});
  const Bytes whole = encode(onnx::export_network({{x}, {linear(Scope(), global_average_pool(wider), 2)}}, {"y"}));
  const DevicePtr device = open_cpu({.threads = 1});
  const auto runs = [&](const Bytes& bytes) {
    try {
      const onnx::File file = onnx::decode(bytes, {});
      if (file.inputs.size() != 1) return false;
      eval_all(device, import_network(file, x.shape())({constant(x.shape(), Floats(16))}));
      return true;
    } catch (const InputError&) {
      return false;
    }
  };
  REQUIRE(runs(whole));
  std::size_t refusals = 0;
  for (std::size_t i = 0; i < whole.size(); ++i) {
    CHECK_FALSE(runs(Bytes(whole.begin(), whole.begin() + static_cast<Index>(i))));
    for (const int bits : {0x01, 0x02, 0xff}) {
      Bytes damaged = whole;
      damaged[i] ^= bits;
      refusals += !runs(damaged);
    }
  }
  CHECK(refusals > whole.size());
}

}  // namespace
}  // namespace shohin::test
