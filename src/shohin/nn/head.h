// A network's last layers, which are replaced when it goes on to learn other tasks.
#pragma once

#include "shohin/model/model.h"
#include "shohin/nn/zoo.h"

namespace shohin {

/// The scope of the layers that `with_new_heads` adds.
inline constexpr std::string_view kHeadsScope = "heads";

/// The parameters of those layers, or else of a detector's class layers or a last linear layer. None if the network
/// ends in something else.
Parameters head_of(const Graph&);

// Both put the new layers in place of the network's head or, if it has none, on its last output. The other
// parameters are shared.

/// The network with a new linear layer as its only output.
Graph with_new_head(const Graph&, Index classes, std::uint64_t seed);

/// The network with an output for each task. A label for the whole image is read off the deepest maps, averaged.
/// Dense tasks share a decoder, which is added unless the network ends in maps of its input's size. A detection gets
/// YOLO-NAS's neck and heads or, if the network is a detector, new class layers.
Graph with_new_heads(const Graph&, const std::vector<Task>&, std::uint64_t seed);

/// Whether they need no more than one linear layer, which then keeps the name that other tools know.
inline bool is_plain_classifier(const std::vector<Task>& tasks) {
  return tasks.size() == 1 && tasks[0].kind == Task::Kind::classification;
}

/// A zoo network with new weights and an output for each task.
Graph new_network(const ZooNetwork&, const Preprocessing&, const std::vector<Task>&, std::uint64_t seed = 0);

}  // namespace shohin
