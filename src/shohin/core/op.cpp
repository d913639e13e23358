#include "shohin/core/op.h"

#include <algorithm>

#include "shohin/core/error.h"

namespace shohin {

Tensors Op::gradient(const Backward&) const { throw InputError("{} has no gradient", name()); }

void Op::emit(Launch&) const { throw std::logic_error(fmt::format("{} neither expands nor has a kernel", name())); }

void Op::check_inputs(const Tensors& inputs, std::size_t least, std::size_t most) const {
  const auto present = static_cast<std::size_t>(std::ranges::find(inputs, Tensor()) - inputs.begin());
  if (present < least || inputs.size() > most) {
    throw InputError("{} takes {} to {} inputs, not {}", name(), least, most,
                     present < least ? present : inputs.size());
  }
}

}  // namespace shohin
