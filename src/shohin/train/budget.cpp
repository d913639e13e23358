#include "shohin/train/budget.h"

#include <fmt/format.h>

#include <algorithm>

namespace shohin {

double Budget::load(const Demands& d) const {
  const auto share = [](auto demand, auto limit) {
    return limit ? static_cast<double>(demand) / static_cast<double>(*limit) : 0;
  };
  return std::max({share(d.params, params), share(d.macs, macs), share(d.seconds * (1 + board.margin()), seconds),
                   share(d.bytes, bytes)});
}

double Budget::load(const Graph& network) const {
  if (!is_set()) return 0;
  const Cost cost = summarise(network.outputs).total;
  Demands demands{cost.params, cost.macs};
  if (bytes && load(demands) <= 1) demands.bytes = Board::memory(network);
  if (seconds && load(demands) <= 1) demands.seconds = board.latency(network);
  return load(demands);
}

std::string Budget::describe(const Graph& network) const {
  std::string text =
      seconds || !board.device() ? fmt::format(", {:.3g} ms {}", 1e3 * board.latency(network), board.basis()) : "";
  if (bytes) text += fmt::format(", {:.3g} MB", static_cast<double>(Board::memory(network)) / (1 << 20));
  return text;
}

void Budget::require(const Graph& least, std::string_view what, std::string_view remedy) const {
  if (admits(least)) return;
  const Cost cost = summarise(least.outputs).total;
  const std::string margin = seconds ? fmt::format(" (latency needs {:g}% to spare)", 100 * board.margin()) : "";
  throw BudgetError(
      fmt::format("nothing meets the budget. The least possible is {}, with {} parameters, {} MACs{}{}; {}", what,
                  fmt::group_digits(cost.params), fmt::group_digits(cost.macs), describe(least), margin, remedy));
}

}  // namespace shohin
