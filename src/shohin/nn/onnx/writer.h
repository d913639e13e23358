// Builds an ONNX graph. Every value gets a name of its own, and what no output needs is left out.
#pragma once

#include <set>

#include "shohin/nn/onnx/file.h"

namespace shohin::onnx {

class Writer {
 public:
  /// `file` has the opset and the ports.
  explicit Writer(File file);

  Index opset() const { return file_.opset; }
  /// Values are named after the layer that is being written.
  void start_layer(std::string name) { layer_ = std::move(name); }

  // Each of these returns the name of its value.

  std::string add(std::string type, Names inputs, AttributeMap = {});
  std::string initializer(const std::string& name, Constant);
  std::string wholes(const Shape& list);
  std::string scalar(float);

  /// `results` become the outputs, in order.
  File finish(const Names& results) &&;

 private:
  std::string unique(const std::string& name);
  void name_outputs(const Names& results);
  void prune();

  File file_;
  std::string layer_;
  std::set<std::string> taken_;
  std::map<std::string, int> repeats_;
};

}  // namespace shohin::onnx
