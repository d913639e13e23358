#include "shohin/core/fuse.h"

#include <algorithm>
#include <unordered_map>

namespace shohin {
namespace {

using Role = Traits::Role;

constexpr std::size_t kLongestChain = 16;
constexpr std::size_t kLongestRepeatedChain = 2;

bool is_cheap(const Chain& chain) {
  return chain.links.size() <= kLongestRepeatedChain &&
         std::ranges::all_of(chain.links, [](const Link& link) { return link.operand.data == kNoValue; });
}

class Fuser {
 public:
  Fuser(const Lowered& lowered, bool enabled) : lowered_(lowered), enabled_(enabled) {
    for (const Tensor& t : lowered.nodes) {
      first_value_[&t.node()] = static_cast<ValueId>(program_.values.size());
      for (const Tensor& output : outputs_of(t)) program_.values.push_back({output});
    }
    states_.resize(program_.values.size());
    const auto count_uses = [&](const Tensors& tensors) {
      for (const Tensor& t : tensors) {
        if (t) ++states_[id(t)].uses;
      }
    };
    for (const Tensor& t : lowered.nodes) {
      const Node& node = t.node();
      count_uses(node.inputs);
      if (!node.op || node.op->traits().role != Role::affine) continue;
      for (const Tensor& coefficient : {node.inputs[1], node.inputs[2]}) {
        if (coefficient) states_[id(coefficient)].needed_early = true;
      }
    }
    count_uses(lowered.outputs);
  }

  Program run() {
    std::vector<const Node*> effects;
    for (const Tensor& t : lowered_.nodes) {
      const Node& node = t.node();
      if (!node.op) continue;
      switch (node.op->traits().role) {
        case Role::affine: add_affine(node); break;
        case Role::pointwise: add_pointwise(node); break;
        case Role::reduction: add_reduction(node); break;
        case Role::view: add_view(node); break;
        case Role::effect: effects.push_back(&node); break;
        default: add_kernel(node);
      }
    }
    // Nothing may still be pending once parameters start to change.
    for (const Tensor& output : lowered_.outputs) program_.outputs.push_back(stored(output));
    for (const Node* effect : effects) std::ranges::for_each(effect->inputs, [&](const Tensor& in) { stored(in); });
    for (const Node* effect : effects) add_kernel(*effect);
    return std::move(program_);
  }

 private:
  struct State {
    int uses = 0;
    bool needed_early = false;     // Stored at once, so that an epilogue before its reader can use it.
    std::optional<Chain> pending;  // How to compute it, while it is not in memory.
    int written_by = -1;           // The step.
    int open_step = -1;            // A step whose epilogue ends in this value, and may grow.
  };

  ValueId id(const Node& node) const { return first_value_.at(&node); }
  ValueId id(const Tensor& t) const { return id(t.node()) + t.index(); }

  void add_step(Step step, ValueId ends_in) {
    const int index = static_cast<int>(program_.steps.size());
    for (const ValueId v : step.writes()) states_[v].written_by = index;
    if (enabled_ && ends_in != kNoValue) states_[ends_in].open_step = index;
    program_.steps.push_back(std::move(step));
  }

  void store(const Node& node, Chain chain) {
    states_[id(node)].pending.reset();
    add_step({.node = &node, .inputs = {std::move(chain)}, .outputs = {id(node)}}, id(node));
  }

  /// The three ways to read a tensor: from memory, as a chain, and as the operands of links.
  ValueId stored(const Tensor& t) {
    if (!t) return kNoValue;
    if (const auto& pending = states_[id(t)].pending) store(t.node(), *pending);
    return id(t);
  }

  Chain chain_of(const Tensor& t) const { return t ? states_[id(t)].pending.value_or(Chain{{id(t)}}) : Chain{}; }

  /// Links that apply `node`'s op with `operand`, if that takes no further step. A sum of terms gives a link each.
  std::optional<std::vector<Link>> links_for(const Node& node, const Tensor& operand, bool swapped) const {
    const Op* op = node.op.get();
    if (!operand) return {{Link{op}}};
    Chain chain = chain_of(operand);
    if (operand.shape() != node.inputs[swapped ? 1 : 0].shape()) {
      if (!chain.is_plain()) return std::nullopt;
      return {{Link{op, {.shift = id(operand)}, swapped}}};
    }
    if (chain.links.size() == 1 && op->sees_through(*chain.links[0].op)) chain.links.clear();
    const auto is_sum = [](const Link& link) { return link.op->traits().is_sum; };
    chain.links.insert(chain.links.begin(), {op, chain.head, swapped});
    if (chain.links.size() > 1 && !std::ranges::all_of(chain.links, is_sum)) return std::nullopt;
    return chain.links;
  }

  std::vector<Link> forced_links_for(const Node& node, const Tensor& operand, bool swapped) {
    if (!links_for(node, operand, swapped)) stored(operand);
    return links_for(node, operand, swapped).value();
  }

  bool ready_before(const std::vector<Link>& links, int step) const {
    std::vector<ValueId> reads;
    collect_reads(links, reads);
    return std::ranges::all_of(reads, [&](ValueId v) { return states_[v].written_by < step; });
  }

  bool join_epilogue(const Node& node, const Tensor& carried, const std::vector<Link>& links) {
    const State state = states_[id(carried)];
    if (state.open_step < 0 || state.uses > 1 || !ready_before(links, state.open_step)) return false;
    Step& step = program_.steps[state.open_step];
    if (step.epilogue.size() + links.size() > kLongestChain) return false;
    step.epilogue.insert(step.epilogue.end(), links.begin(), links.end());
    step.outputs[0] = id(node);
    states_[id(node)].written_by = states_[id(node)].open_step = state.open_step;
    return true;
  }

  void defer_or_store(const Node& node, Chain chain) {
    State& state = states_[id(node)];
    if (enabled_ && !state.needed_early && (state.uses == 1 ? chain.links.size() < kLongestChain : is_cheap(chain))) {
      state.pending = std::move(chain);
    } else {
      store(node, std::move(chain));
    }
  }

  void add_affine(const Node& node) {
    const Link link{node.op.get(), {.scale = stored(node.inputs[1]), .shift = stored(node.inputs[2])}};
    if (join_epilogue(node, node.inputs[0], {link})) return;
    Chain chain = chain_of(node.inputs[0]);
    if (chain.is_plain()) {
      chain.head = {chain.head.data, link.operand.scale, link.operand.shift};
    } else {
      chain.links.push_back(link);
    }
    defer_or_store(node, std::move(chain));
  }

  void add_pointwise(const Node& node) {
    const auto input = [&](bool second) {
      return second && node.inputs.size() < 2 ? Tensor() : node.inputs[second ? 1 : 0];
    };
    std::vector<bool> choices;  // Whether the chain runs through the second input.
    if (input(false).shape() == node.shapes[0]) choices.push_back(false);
    if (node.op->traits().swappable && input(true).shape() == node.shapes[0]) choices.push_back(true);

    std::optional<bool> free_choice;
    for (const bool swapped : choices) {
      const auto links = links_for(node, input(!swapped), swapped);
      if (links && join_epilogue(node, input(swapped), *links)) return;
      if (links && !free_choice) free_choice = swapped;
    }
    const bool swapped = free_choice.value_or(choices.at(0));
    const std::vector<Link> links = forced_links_for(node, input(!swapped), swapped);
    Chain chain = chain_of(input(swapped));
    chain.links.insert(chain.links.end(), links.begin(), links.end());
    defer_or_store(node, std::move(chain));
  }

  void add_reduction(const Node& node) {
    Link link = forced_links_for(node, node.inputs.size() > 1 ? node.inputs[1] : Tensor(), false).front();
    link.results = {id(node), id(node) + 1};
    const int open = states_[id(node.inputs[0])].open_step;
    const auto reduces = [](const Link& other) { return !other.results.empty(); };
    if (open >= 0 && ready_before({link}, open) &&
        std::ranges::count_if(program_.steps[open].epilogue, reduces) < kMaxReductionsPerStep) {
      for (const ValueId v : link.results) states_[v].written_by = open;
      program_.steps[open].epilogue.push_back(std::move(link));
    } else {
      add_step({.node = &node, .inputs = {chain_of(node.inputs[0])}, .epilogue = {std::move(link)}},
               id(node.inputs[0]));
    }
  }

  void add_view(const Node& node) {
    const ValueId whole = stored(node.inputs[0]);
    program_.values[id(node)].view_of = whole;
    states_[id(node)].written_by = states_[whole].written_by;
  }

  bool end_epilogue(const Node& node) {
    const int open = node.inputs.size() == 1 ? states_[id(node.inputs[0])].open_step : -1;
    if (open < 0 || !node.op->can_end(program_.steps[open]) || !join_epilogue(node, node.inputs[0], {{node.op.get()}}))
      return false;
    states_[id(node)].open_step = -1;
    return true;
  }

  void add_kernel(const Node& node) {
    if (end_epilogue(node)) return;
    const Traits traits = node.op->traits();
    Step step{.node = &node};
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      if (!contains(traits.chained, i)) stored(node.inputs[i]);
    }
    for (const Tensor& in : node.inputs) step.inputs.push_back(chain_of(in));
    for (int i = 0; i < std::ssize(node.shapes); ++i) step.outputs.push_back(id(node) + i);
    add_step(std::move(step), traits.has_epilogue ? id(node) : kNoValue);
  }

  const Lowered& lowered_;
  bool enabled_;
  Program program_;
  std::unordered_map<const Node*, ValueId> first_value_;
  std::vector<State> states_;
};

}  // namespace

Program fuse(const Lowered& lowered, bool enabled) { return Fuser(lowered, enabled).run(); }

}  // namespace shohin
