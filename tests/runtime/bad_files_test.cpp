#include <cstring>

#include "runtime/allocations.h"
#include "runtime/fixtures.h"
#include "shohin/model/safetensors.h"
#include "shohin/ops/ops.h"

namespace shohin::test {
namespace {

/// Checks on the way that a refusal takes little memory, and leaves no handle.
shohin_status status_of(const std::function<shohin_status(shohin_model**)>& open_it) {
  shohin_model* model = nullptr;
  shohin_status status = SHOHIN_OK;
  CHECK(allocations_during([&] { status = open_it(&model); }).bytes < 8 << 20);
  CHECK((model != nullptr) == (status == SHOHIN_OK));
  shohin_model_close(model);
  return status;
}

shohin_status status_of(std::span<const std::uint8_t> bytes, const shohin_model_options& options = {}) {
  return status_of(
      [&](shohin_model** model) { return shohin_model_open_memory(bytes.data(), bytes.size(), &options, model); });
}

shohin_status status_of(const std::filesystem::path& path) {
  return status_of([&](shohin_model** model) { return shohin_model_open(path.c_str(), nullptr, model); });
}

Bytes with_header(const std::string& header) {
  const std::uint64_t length = header.size();
  Bytes bytes(sizeof length + length);
  std::memcpy(bytes.data(), &length, sizeof length);
  std::ranges::copy(header, bytes.begin() + sizeof length);
  return bytes;
}

/// A valid file, of a network that maps an image of this side to a raw tensor.
Bytes file_of(Index side, const std::function<Tensor(const Tensor&)>& network) {
  const Tensor x = input("x", {1, 1, side, side});
  return encode(Model{"", {{x}, {network(x)}}, {{side, side}, 1, {{0}, {1}}}, {{"y", {}, Task::Kind::tensor}}});
}

TEST_CASE("a file that is cut short anywhere is refused") {
  const Bytes bytes = encode(model_from_zoo("resnet9:0.02"));
  Random random(0, "cuts");
  for (Index i = 0; i < 100; ++i) {
    const Index length = i < 12 ? i : random.integer(0, std::ssize(bytes) - 1);
    CHECK(status_of(std::span(bytes).first(length)) == SHOHIN_BAD_MODEL);
  }
}

TEST_CASE("a file with damaged bytes is refused, or gives the same answers") {
  const Model model = model_from_zoo("resnet9:0.02");
  const Bytes bytes = encode(model);
  const Encoded image(photo({24, 16}, 0), SHOHIN_RGB);
  const Floats expected = output_for(context_for(open(model)), image.frame);
  Random random(0, "damage");
  int refused = 0;
  for (int i = 0; i < 200; ++i) {
    Bytes damaged = bytes;
    for (Index n = random.integer(1, 3); n > 0; --n)
      damaged[random.integer(0, std::ssize(bytes) - 1)] ^= random.integer(1, 255);
    if (const shohin_status status = status_of(damaged)) {
      CHECK((status == SHOHIN_BAD_MODEL || status == SHOHIN_NEWER_MODEL));
      ++refused;
    } else {
      CHECK(output_for(context_for(open(decode_model(damaged))), image.frame) == expected);
    }
  }
  CHECK(refused > 190);
}

TEST_CASE("a model may lie at any address") {
  Bytes bytes = encode(model_from_zoo("resnet9:0.02"));
  bytes.insert(bytes.begin(), 0);
  CHECK(status_of(std::span(bytes).subspan(1)) == SHOHIN_OK);
}

TEST_CASE("a newer file is named as such, even if its tensors are of an unknown type") {
  const Bytes newer = with_header(
      R"({"__metadata__": {"shohin.format": "2"}, "w": {"dtype": "I4", "shape": [0], "data_offsets": [0, 0]}})");
  check_status(status_of(newer), SHOHIN_NEWER_MODEL, "use a newer Shohin");
}

TEST_CASE("a file that is missing, empty, a folder or oversized is refused by name") {
  const ScratchFolder folder;
  check_status(status_of(folder / "none"), SHOHIN_CANNOT_READ, "none: No such file");
  check_status(status_of(folder.path()), SHOHIN_CANNOT_READ, "directory");
  check_status(status_of(folder.write("empty", "")), SHOHIN_BAD_MODEL, "empty: it is not a safetensors file");
  const auto padded = folder.write("padded", as_text(encode(model_from_zoo("resnet9:0.02"))));
  std::filesystem::resize_file(padded, 400 << 20);
  check_status(status_of(padded), SHOHIN_BAD_MODEL, "where its header says");
  std::filesystem::resize_file(padded, std::size_t{5} << 30);
  check_status(status_of(padded), SHOHIN_OUT_OF_MEMORY, "padded: at 5120.0 MB");
}

TEST_CASE("a header that is too deep or too long, or that promises too much, is refused") {
  check_status(status_of(with_header(R"({"a": )" + std::string(1'000'000, '['))), SHOHIN_BAD_MODEL, "nested");
  std::string list = R"({"a": [)";
  for (int i = 0; i < 1'000'000; ++i) list += "0,";
  check_status(status_of(with_header(list + "0]}")), SHOHIN_BAD_MODEL, "values");
  check_status(status_of(with_header(R"({"__metadata__": {"shohin.format": "1"},
                                         "w": {"dtype": "F32", "shape": [2000000000], "data_offsets": [0, 0]}})")),
               SHOHIN_BAD_MODEL, "do not suit the shape");
}

TEST_CASE("a valid file that asks for gigabytes is refused before it gets them") {
  const auto check_too_large = [](const Bytes& file) {
    check_status(status_of(file), SHOHIN_OUT_OF_MEMORY, "memory_limit");
  };
  check_too_large(
      file_of(8192, [](const Tensor& x) { return convolution(x, Parameter::filled("w", {8, 1, 1, 1}, 1)); }));
  check_too_large(
      file_of(1, [](const Tensor& x) { return sum(resize(x, {1, 100'000'000}, Interpolation::bilinear)); }));
  check_too_large(file_of(1, [](const Tensor& x) {
    return max_pool(resize(x, {1, 200'000}, Interpolation::nearest), {.kernel = {1, 100'000}, .stride = 1});
  }));
  check_too_large(file_of(6000, [](const Tensor& x) { return transpose(x, {0, 1, 3, 2}); }));
  check_too_large(file_of(8192, [](Tensor x) {  // No one tensor is too large, but all are alive at once.
    Tensors kept;
    for (int i = 0; i < 3; ++i) kept.push_back(x = max_pool(x, {.kernel = 3, .stride = 1, .padding = 1}));
    while (!kept.empty()) {
      x = max_pool(x + kept.back(), {.kernel = 3, .stride = 1, .padding = 1});
      kept.pop_back();
    }
    return x;
  }));
}

TEST_CASE("the caller sets the memory limit") {
  const Bytes file = file_of(512, [](const Tensor& x) { return relu(x); });
  CHECK(status_of(file, {.memory_limit = 1 << 20}) == SHOHIN_OUT_OF_MEMORY);
  CHECK(status_of(file, {.memory_limit = 4 << 20}) == SHOHIN_OK);
}

}  // namespace
}  // namespace shohin::test
