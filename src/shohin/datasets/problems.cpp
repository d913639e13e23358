#include "shohin/datasets/problems.h"

#include <algorithm>
#include <map>

namespace shohin {

std::string Problem::to_string() const {
  if (place.file.empty()) return message;
  return place.line > 0 ? fmt::format("{}:{}: {}", place.file, place.line, message) : place.file + ": " + message;
}

void Problems::add(Place place, bool is_error, fmt::string_view format, fmt::format_args values) {
  all_.push_back({std::move(place), fmt::vformat(format, values), is_error, {format.data(), format.size()}});
}

void Problems::caught(const InputError& thrown) {
  const std::string_view text = thrown.what();
  const std::size_t colon = text.find(": ");
  if (colon == std::string_view::npos) return error({}, "{}", text);
  error({std::string(text.substr(0, colon))}, "{}", text.substr(colon + 2));
}

void Problems::append(Problems others) { std::ranges::move(others.all_, std::back_inserter(all_)); }

Index Problems::errors() const { return std::ranges::count(all_, true, &Problem::is_error); }

std::vector<Problem> Problems::abridged(Index most_of_a_kind) const {
  std::vector<Problem> shown;
  for (const bool errors : {true, false}) {
    std::vector<std::string_view> kinds;
    std::map<std::string_view, std::vector<const Problem*>> members;
    for (const Problem& problem : all_) {
      if (problem.is_error != errors) continue;
      if (!members.contains(problem.kind)) kinds.push_back(problem.kind);
      members[problem.kind].push_back(&problem);
    }
    for (const std::string_view kind : kinds) {
      const auto& alike = members[kind];
      const Index count = std::min(most_of_a_kind, std::ssize(alike));
      for (Index i = 0; i < count; ++i) shown.push_back(*alike[i]);
      if (count < std::ssize(alike)) shown.back().message += fmt::format(" ({} more like it)", alike.size() - count);
    }
  }
  return shown;
}

void Problems::throw_errors() const {
  const Index count = errors();
  if (count == 0) return;
  constexpr Index kMostOfAKind = 10;
  const std::vector<Problem> shown = abridged(kMostOfAKind);
  if (count == 1) throw InputError("{}", shown[0].to_string());
  std::string list;
  for (const Problem& problem : shown) {
    if (problem.is_error) list += "\n  " + problem.to_string();
  }
  throw InputError("the data has {} errors:{}", count, list);
}

}  // namespace shohin
