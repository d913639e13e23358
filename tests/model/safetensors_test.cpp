#include "shohin/model/safetensors.h"

#include <cmath>

#include "support/checks.h"

namespace shohin::test {
namespace {

/// A file of one tensor, whose data lies at an odd offset.
Safetensors file_of(const char* type, Index count, const Bytes& data) {
  std::string header =
      fmt::format(R"({{"t": {{"dtype": "{}", "shape": [{}], "data_offsets": [0, {}]}}}})", type, count, data.size());
  header.resize(header.size() | 1, ' ');
  Bytes bytes{static_cast<std::uint8_t>(header.size()), 0, 0, 0, 0, 0, 0, 0};
  for (const char c : header) bytes.push_back(c);
  for (const std::uint8_t byte : data) bytes.push_back(byte);
  return decode_safetensors(bytes);
}

Floats decoded(const char* type, Index count, const Bytes& data) {
  return file_of(type, count, data).tensors.at("t").values;
}

TEST_CASE("a tensor without elements is left out") { CHECK(file_of("F32", 0, {}).tensors.empty()); }

TEST_CASE("tensors of other types become floats") {
  CHECK(decoded("F16", 4, {0x00, 0xc1, 0xff, 0x7b, 0x01, 0x00, 0x00, 0x7c}) == Floats{-2.5, 65504, 0x1p-24, INFINITY});
  CHECK(decoded("BF16", 1, {0x20, 0xc0}) == Floats{-2.5});
  CHECK(decoded("F64", 1, {0, 0, 0, 0, 0, 0, 0x04, 0xc0}) == Floats{-2.5});
  CHECK(decoded("I64", 1, Bytes(8, 0xff)) == Floats{-1});
  CHECK(decoded("U16", 1, {1, 2}) == Floats{513});
  check_refused([] { decoded("F8_E4M3", 1, {0}); }, "convert it to F32");
  check_refused([] { decoded("F16", 2, {0, 0}); }, "do not suit the shape");
}

}  // namespace
}  // namespace shohin::test
