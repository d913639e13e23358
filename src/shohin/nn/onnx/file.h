// An ONNX file as plain structs. Only file.cpp sees protobuf, whose headers are slow to compile.
#pragma once

#include <limits>
#include <map>
#include <optional>
#include <variant>

#include "shohin/core/error.h"
#include "shohin/model/file.h"
#include "shohin/nn/onnx/constant.h"

namespace shohin::onnx {

/// The first alternative stands for every kind that no accepted operator has, such as a graph.
using Attribute = std::variant<std::monostate, Index, float, std::string, Shape, std::vector<float>, ConstantPtr>;
using AttributeMap = std::map<std::string, Attribute, std::less<>>;
using Names = std::vector<std::string>;

struct Operation {
  std::string type;  // Outside ONNX's own domain it starts with the domain and a dot.
  Names inputs;      // An empty name is an absent input.
  Names outputs;
  AttributeMap attributes;
  std::string name;
};

/// A size that the file leaves open.
inline constexpr Index kDynamic = -1;

/// An input or output of the graph.
struct Port {
  std::string name;
  std::optional<Shape> shape;
  Type type = Type::real;
};

struct File {
  Index opset = 17;  // 0 if it names none.
  std::vector<Port> inputs, outputs;
  std::vector<Operation> operations;  // Each after those that it reads.
  std::map<std::string, ConstantPtr> initializers;
  std::map<std::string, std::string> metadata;
};

inline constexpr int kMostNodes = 50'000;
inline constexpr std::size_t kLargestFile = std::numeric_limits<int>::max();  // Protobuf's own limit.

Bytes encode(const File&);
/// With its external weights, which must lie in or below `folder`. Throws an InputError on anything malformed,
/// and never allocates out of proportion to the files.
File decode(Bytes, const std::filesystem::path& folder);

/// Reads a file and gives it to `use`. An InputError from either step names the file.
template <class Use>
auto with_file(const std::filesystem::path& path, Use use) {
  Bytes bytes = read_file(path, kLargestFile);
  try {
    const File file = decode(std::move(bytes), std::filesystem::absolute(path).parent_path());
    return use(file);
  } catch (const InputError& error) {
    throw InputError("{}: {}", path.string(), error.what());
  }
}

/// A lone TensorProto, as ONNX's test cases keep their values.
Constant decode_tensor(std::span<const std::uint8_t>);

}  // namespace shohin::onnx
