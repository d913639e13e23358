#include "shohin/model/safetensors.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "shohin/model/json.h"

namespace shohin {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::uint64_t kLongestHeader = 16 << 20;
constexpr std::size_t kLengthBytes = sizeof(std::uint64_t);

using Extent = std::pair<std::uint64_t, std::uint64_t>;

void append(Bytes& bytes, const void* data, std::size_t size) {
  bytes.insert(bytes.end(), static_cast<const std::uint8_t*>(data), static_cast<const std::uint8_t*>(data) + size);
}

void check_extents(const Json& header, std::size_t size) {
  std::vector<Extent> extents;
  for (const auto& [name, entry] : header.items()) {
    if (name != "__metadata__") extents.push_back(entry.at("data_offsets").get<Extent>());
  }
  std::ranges::sort(extents);
  std::uint64_t covered = 0;
  for (const auto& [first, last] : extents) {
    if (first != covered || last < first) throw InputError("its tensors overlap or leave gaps");
    covered = last;
  }
  if (covered != size)
    throw InputError("it has {} bytes of tensors where its header says {}; was it cut short?", size, covered);
}

struct Half {
  std::uint16_t bits;

  explicit operator float() const {
    const int exponent = bits >> 10 & 31;
    const int fraction = bits & 1023;
    const float magnitude = exponent == 31  ? (fraction == 0 ? INFINITY : NAN)
                            : exponent == 0 ? std::ldexp(static_cast<float>(fraction), -24)
                                            : std::ldexp(static_cast<float>(1024 + fraction), exponent - 25);
    return bits >> 15 ? -magnitude : magnitude;
  }
};

struct BrainFloat {
  std::uint16_t bits;

  explicit operator float() const { return std::bit_cast<float>(std::uint32_t{bits} << 16); }
};

struct ElementType {
  std::string_view name;
  std::size_t bytes;
  void (*convert)(const std::uint8_t* from, std::span<float> to);
};

template <class Stored>
constexpr ElementType element_type(std::string_view name) {
  return {name, sizeof(Stored), [](const std::uint8_t* from, std::span<float> to) {
            for (float& value : to) {
              Stored stored;
              std::memcpy(&stored, std::exchange(from, from + sizeof stored), sizeof stored);  // It may be unaligned.
              value = static_cast<float>(stored);
            }
          }};
}

constexpr std::array kElementTypes{
    element_type<float>("F32"),         element_type<Half>("F16"),          element_type<BrainFloat>("BF16"),
    element_type<double>("F64"),        element_type<std::int8_t>("I8"),    element_type<std::int16_t>("I16"),
    element_type<std::int32_t>("I32"),  element_type<std::int64_t>("I64"),  element_type<std::uint8_t>("U8"),
    element_type<std::uint16_t>("U16"), element_type<std::uint32_t>("U32"), element_type<std::uint64_t>("U64"),
    element_type<std::uint8_t>("BOOL")};

Safetensors::Entry decode_entry(const std::string& name, const Json& json, std::span<const std::uint8_t> data,
                                bool borrow) {
  const auto type_name = json.at("dtype").get<std::string>();
  const auto* type = std::ranges::find(kElementTypes, type_name, &ElementType::name);
  if (type == kElementTypes.end())
    throw InputError("tensor '{}' has the type {}, which is not read; convert it to F32", name, type_name);
  Safetensors::Entry entry{json.at("shape").get<Shape>(), {}};
  check_shape(entry.shape, name);
  const auto [first, last] = json.at("data_offsets").get<Extent>();
  const auto bytes = data.subspan(first, last - first);
  if (bytes.size() != elements(entry.shape) * type->bytes) {
    throw InputError("tensor '{}' has {} bytes, which do not suit the shape {}", name, bytes.size(),
                     to_string(entry.shape));
  }
  if (borrow && type_name == "F32" && reinterpret_cast<std::uintptr_t>(bytes.data()) % alignof(float) == 0) {
    entry.borrowed = {reinterpret_cast<const float*>(bytes.data()), bytes.size() / sizeof(float)};
  } else {
    entry.values.resize(elements(entry.shape));
    type->convert(bytes.data(), entry.values);
  }
  return entry;
}

}  // namespace

Bytes encode(const Safetensors& file) {
  Json header{{"__metadata__", file.metadata}};
  Bytes data;
  for (const bool as_bytes : {false, true}) {  // Floats come first, which keeps them aligned.
    for (const auto& [name, entry] : file.tensors) {
      if ((entry.type != Safetensors::Type::f32) != as_bytes) continue;
      const std::size_t first = data.size();
      const std::span<const float> values = entry.floats();
      if (!as_bytes) append(data, values.data(), values.size_bytes());
      for (const float value : values.first(as_bytes ? values.size() : 0)) data.push_back(static_cast<int>(value));
      header[name] = {{"dtype", std::array{"F32", "U8", "I8"}.at(static_cast<std::size_t>(entry.type))},
                      {"shape", entry.shape},
                      {"data_offsets", {first, data.size()}}};
    }
  }
  std::string text = to_text(header);
  text.resize((text.size() + 7) / 8 * 8, ' ');
  const std::uint64_t length = text.size();
  Bytes bytes(kLengthBytes);
  std::memcpy(bytes.data(), &length, kLengthBytes);
  append(bytes, text.data(), text.size());
  append(bytes, data.data(), data.size());
  return bytes;
}

Safetensors decode_safetensors(std::span<const std::uint8_t> bytes, const SafetensorsOptions& options) {
  if (bytes.size() <= kLengthBytes || bytes[kLengthBytes] != '{') throw InputError("it is not a safetensors file");
  std::uint64_t length = 0;
  std::memcpy(&length, bytes.data(), kLengthBytes);
  if (length > kLongestHeader || length > bytes.size() - kLengthBytes)
    throw InputError("its header is cut short or damaged");
  const auto data = bytes.subspan(kLengthBytes + length);
  return read_json(as_text(bytes.subspan(kLengthBytes, length)), [&](const Json& header) {
    Safetensors file;
    if (header.contains("__metadata__") && !header["__metadata__"].is_null())
      header["__metadata__"].get_to(file.metadata);
    if (options.check_metadata) options.check_metadata(file.metadata);
    check_extents(header, data.size());
    for (const auto& [name, entry] : header.items()) {
      // Nothing can use a tensor without elements, but PyTorch saves some as placeholders.
      if (name != "__metadata__" && std::ranges::count(entry.at("shape").get<Shape>(), 0) == 0)
        file.tensors[name] = decode_entry(name, entry, data, options.borrow);
    }
    return file;
  });
}

}  // namespace shohin
