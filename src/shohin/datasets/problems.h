// What is wrong with a dataset, each thing with its file and line.
#pragma once

#include <fmt/core.h>

#include <string>
#include <vector>

#include "shohin/core/error.h"
#include "shohin/core/shape.h"

namespace shohin {

struct Place {
  std::string file;
  Index line = 0;  // From 1, or 0 for the file as a whole.
};

struct Problem {
  Place place;
  std::string message;
  bool is_error = false;  // The data cannot be used until it is put right. Otherwise the message says what was done.
  std::string_view kind;  // The same for messages that differ only in their values.

  const char* severity() const { return is_error ? "error" : "note"; }
  /// "file:line: message".
  std::string to_string() const;
};

class Problems {
 public:
  template <class... Values>
  void note(Place place, fmt::format_string<Values...> format, Values&&... values) {
    add(std::move(place), false, format, fmt::make_format_args(values...));
  }
  template <class... Values>
  void error(Place place, fmt::format_string<Values...> format, Values&&... values) {
    add(std::move(place), true, format, fmt::make_format_args(values...));
  }
  /// Adds an error whose message may start with "file: ".
  void caught(const InputError&);
  void add(Problem problem) { all_.push_back(std::move(problem)); }
  void append(Problems);

  const std::vector<Problem>& all() const { return all_; }
  Index errors() const;

  /// The first few problems of each kind, errors first. The last of a kind says how many more there are.
  std::vector<Problem> abridged(Index most_of_a_kind) const;
  /// Throws an InputError that lists the errors, if there are any.
  void throw_errors() const;

 private:
  void add(Place, bool is_error, fmt::string_view format, fmt::format_args);

  std::vector<Problem> all_;
};

}  // namespace shohin
