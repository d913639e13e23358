#include "shohin/nn/onnx/external_data.h"

#include <charconv>
#include <fstream>

#include "shohin/core/error.h"

namespace shohin::onnx {
namespace {

namespace fs = std::filesystem;

std::size_t number_or(const std::string& text, std::size_t number) {
  const char* last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data(), last, number);
  if (!text.empty() && (error != std::errc() || end != last)) throw InputError("'{}' is no place in a file", text);
  return number;
}

}  // namespace

// A model from elsewhere must not be able to read the user's other files into its weights, even through a link.
fs::path ExternalData::resolve(const std::string& location) const {
  std::error_code error;
  const fs::path folder = fs::canonical(folder_, error);
  fs::path path = fs::weakly_canonical(folder / location, error);
  const fs::path below = path.lexically_relative(folder);
  if (fs::path(location).is_absolute() || below.empty() || *below.begin() == "..")
    throw InputError("its data is in '{}', outside the model's folder; copy both files into one folder", location);
  if (!fs::is_regular_file(path, error))
    throw InputError("its data is in '{}', which is missing; copy that file along with the model", location);
  return path;
}

std::string ExternalData::read(Reference reference, std::size_t size) {
  const std::string& location = reference["location"];
  const fs::path path = resolve(location);
  const std::size_t offset = number_or(reference["offset"], 0);
  if (number_or(reference["length"], size) != size) throw InputError("its length in '{}' is not its shape's", location);
  // Counting all reads keeps many references to one range from filling the memory.
  const std::size_t available = fs::file_size(path);
  bytes_read_[path] += size;
  if (bytes_read_[path] > available || offset > available - size)
    throw InputError("'{}' is too short to hold it; copy that file again", location);

  std::string bytes(size, '\0');
  std::ifstream in(path, std::ios::binary);
  if (!in.seekg(static_cast<std::streamoff>(offset)).read(bytes.data(), std::ssize(bytes)))
    throw InputError("'{}' cannot be read", location);
  return bytes;
}

}  // namespace shohin::onnx
