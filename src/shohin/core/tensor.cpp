#include "shohin/core/tensor.h"

#include <algorithm>
#include <atomic>

#include "shohin/core/error.h"
#include "shohin/core/op.h"

namespace shohin {

Node& Tensor::node() const {
  if (!node_) throw InputError("a tensor is absent where one is needed");
  return *node_;
}

const Shape& Tensor::shape() const { return node().shapes[index_]; }

Index Tensor::checked_axis(Index axis) const {
  if (axis < -rank() || axis >= rank()) throw InputError("the shape {} has no axis {}", to_string(shape()), axis);
  return axis < 0 ? axis + rank() : axis;
}

Node::Node() {
  static std::atomic<std::uint64_t> made{0};
  order = made++;
}

// Releases ancestors in a loop: a deep network would overflow the stack with nested destructors.
Node::~Node() {
  Tensors pending = std::move(inputs);
  while (!pending.empty()) {
    const Tensor last = std::move(pending.back());
    pending.pop_back();
    if (last.node_.use_count() != 1) continue;
    std::ranges::move(last.node_->inputs, std::back_inserter(pending));
    last.node_->inputs.clear();
  }
}

bool made_by(const Tensor& t, std::string_view op) { return t && t.node().op && t.node().op->name() == op; }

bool made_by(const Tensor& t, std::initializer_list<std::string_view> ops) {
  return std::ranges::any_of(ops, [&](std::string_view op) { return made_by(t, op); });
}

Tensor input(std::string name, Shape shape, DataType type) {
  check_shape(shape, name);
  auto node = std::make_shared<Node>();
  node->name = std::move(name);
  node->shapes = {std::move(shape)};
  node->type = type;
  return Tensor(std::move(node));
}

Tensor record(std::shared_ptr<const Op> op, Tensors inputs) {
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const bool wants_bytes = contains(op->traits().byte_inputs, i);
    if (inputs[i] && (inputs[i].node().type == DataType::uint8) != wants_bytes) {
      throw InputError("{}: input {} must hold {}", op->name(), i, wants_bytes ? "bytes" : "floats");
    }
  }
  auto node = std::make_shared<Node>();
  node->shapes = op->infer(inputs);
  for (const Shape& shape : node->shapes) check_shape(shape, op->name());
  node->op = std::move(op);
  node->inputs = std::move(inputs);
  return Tensor(std::move(node));
}

Tensors outputs_of(const Tensor& tensor) {
  Tensors outputs;
  for (int i = 0; i < std::ssize(tensor.node().shapes); ++i) outputs.push_back(tensor.sibling(i));
  return outputs;
}

Tensor named(Tensor tensor, std::string name) {
  if (tensor.node().op) tensor.node().name = std::move(name);
  return tensor;
}

}  // namespace shohin
