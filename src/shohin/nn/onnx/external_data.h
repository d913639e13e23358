// The files beside an ONNX model that hold its weights.
#pragma once

#include <map>

#include "shohin/model/file.h"

namespace shohin::onnx {

class ExternalData {
 public:
  /// A tensor's `location`, `offset` and `length`, as the model spells them.
  using Reference = std::map<std::string, std::string>;

  explicit ExternalData(std::filesystem::path folder) : folder_(std::move(folder)) {}

  /// Throws an InputError if the reference leads out of the folder, or not to `size` bytes.
  std::string read(Reference, std::size_t size);

 private:
  std::filesystem::path resolve(const std::string& location) const;

  std::filesystem::path folder_;
  std::map<std::filesystem::path, std::size_t> bytes_read_;
};

}  // namespace shohin::onnx
