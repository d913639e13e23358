// Limits that a user sets on the model that a run or a search ends with.
#pragma once

#include <optional>
#include <stdexcept>

#include "shohin/model/summary.h"
#include "shohin/train/latency/board.h"

namespace shohin {

/// Nothing meets a limit. The message says what comes closest.
class BudgetError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// What a network needs for one image.
struct Demands {
  Index params = 0, macs = 0;
  double seconds = 0;
  std::size_t bytes = 0;
};

/// Every graph here is recorded on one image.
struct Budget {
  std::optional<Index> params, macs;
  std::optional<double> seconds;
  std::optional<std::size_t> bytes;
  Board board;

  bool needs_board() const { return seconds || bytes; }
  bool is_set() const { return params || macs || needs_board(); }

  /// The largest share that they take of any limit. Latency counts with the board's margin of error.
  double load(const Demands&) const;
  /// It asks the board only what it must.
  double load(const Graph&) const;
  bool admits(const Graph& network) const { return load(network) <= 1; }

  /// For people: ", 1.2 ms measured, 3.4 MB", as far as there are limits on those or a profile.
  std::string describe(const Graph&) const;
  /// Throws a BudgetError unless it admits `least`, which is `what`.
  void require(const Graph& least, std::string_view what, std::string_view remedy) const;
};

}  // namespace shohin
