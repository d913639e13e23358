#include "shohin/ops/saved_op.h"

#include <cmath>

namespace shohin {

const std::vector<double>& SavedOp::values(std::string_view key) const {
  const auto found = attributes_.find(key);
  if (found == attributes_.end()) throw InputError("{}: '{}' is missing", name_, key);
  return found->second;
}

double SavedOp::number(std::string_view key) const {
  const std::vector<double>& found = values(key);
  if (found.size() != 1 || !std::isfinite(found[0])) throw InputError("{}: '{}' must be one finite number", name_, key);
  return found[0];
}

Shape SavedOp::integers(std::string_view key, Index least) const {
  Shape result;
  for (const double value : values(key)) {
    if (value != std::floor(value) || value < static_cast<double>(least) || value > static_cast<double>(kMaxElements)) {
      throw InputError("{}: '{}' takes whole numbers from {} to {}, not {}", name_, key, least, kMaxElements, value);
    }
    result.push_back(static_cast<Index>(value));
  }
  return result;
}

void SavedOp::check_rank(const Tensor& x, Index rank, std::string_view what) const {
  if (x.rank() != rank)
    throw InputError("{}: the {} must have {} axes, not the shape {}", name_, what, rank, to_string(x.shape()));
}

}  // namespace shohin
