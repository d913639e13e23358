#include "shohin/model/safetensors.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "shohin/model/json.h"

namespace shohin {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::uint64_t kLongestHeader = 100'000'000;  // As in the format's reference reader.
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

Safetensors::Entry decode_entry(const std::string& name, const Json& json, std::span<const std::uint8_t> data) {
  const auto type = json.at("dtype").get<std::string>();
  if (type != "F32" && type != "U8")
    throw InputError("tensor '{}' has the type {}; only F32 and U8 are read", name, type);
  Safetensors::Entry entry{json.at("shape").get<Shape>(), {}, type == "U8"};
  check_shape(entry.shape, name);
  const auto [first, last] = json.at("data_offsets").get<Extent>();
  const auto bytes = data.subspan(first, last - first);
  if (bytes.size() != elements(entry.shape) * (entry.as_bytes ? 1 : sizeof(float))) {
    throw InputError("tensor '{}' has {} bytes, which do not suit the shape {}", name, bytes.size(),
                     to_string(entry.shape));
  }
  entry.values.resize(elements(entry.shape));
  if (entry.as_bytes) {
    std::ranges::copy(bytes, entry.values.begin());
  } else {
    std::memcpy(entry.values.data(), bytes.data(), bytes.size());
  }
  return entry;
}

}  // namespace

Bytes encode(const Safetensors& file) {
  Json header{{"__metadata__", file.metadata}};
  Bytes data;
  for (const bool as_bytes : {false, true}) {  // Floats come first, which keeps them aligned.
    for (const auto& [name, entry] : file.tensors) {
      if (entry.as_bytes != as_bytes) continue;
      const std::size_t first = data.size();
      as_bytes ? void(data.insert(data.end(), entry.values.begin(), entry.values.end()))
               : append(data, entry.values.data(), entry.values.size() * sizeof(float));
      header[name] = {
          {"dtype", as_bytes ? "U8" : "F32"}, {"shape", entry.shape}, {"data_offsets", {first, data.size()}}};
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

Safetensors decode_safetensors(std::span<const std::uint8_t> bytes) {
  if (bytes.size() <= kLengthBytes || bytes[kLengthBytes] != '{') throw InputError("it is not a safetensors file");
  std::uint64_t length = 0;
  std::memcpy(&length, bytes.data(), kLengthBytes);
  if (length > kLongestHeader || length > bytes.size() - kLengthBytes)
    throw InputError("its header is cut short or damaged");
  const auto data = bytes.subspan(kLengthBytes + length);
  return read_json(as_text(bytes.subspan(kLengthBytes, length)), [&](const Json& header) {
    check_extents(header, data.size());
    Safetensors file;
    for (const auto& [name, entry] : header.items()) {
      if (name == "__metadata__") {
        entry.get_to(file.metadata);
      } else {
        file.tensors[name] = decode_entry(name, entry, data);
      }
    }
    return file;
  });
}

}  // namespace shohin
