// The zoo network and the image size of a run from scratch, as far as the user leaves them open.
#pragma once

#include "shohin/train/recipe.h"

namespace shohin {

struct NetworkChoice {
  std::string name;
  ImageSize size;
};

/// The images' own proportions, in the multiples that a detector needs.
ImageSize choose_detection_size(const Circumstances&);

/// What suits the data and the time, made smaller until the budget admits it, or as far as it goes.
NetworkChoice choose_network(const Wishes&, const Circumstances&);

/// Records a choice on one image, with heads for the tasks.
using NetworkBuilder = std::function<Graph(const NetworkChoice&)>;
NetworkBuilder from_zoo(const std::vector<Task>&, Index channels);

/// The last part of `choose_network`. It narrows only a network that nobody chose, and shrinks the images only for
/// latency or memory.
NetworkChoice fit_to_budget(const Wishes&, const Circumstances&, const NetworkChoice&, const NetworkBuilder&);

}  // namespace shohin
