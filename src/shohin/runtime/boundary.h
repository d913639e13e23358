// Where C meets C++: arguments are checked on the way in, and exceptions become statuses on the way out.
#pragma once

#include <algorithm>
#include <string_view>

#include "shohin/core/error.h"
#include "shohin/runtime/shohin.h"

namespace shohin::runtime {

/// The caller's mistake, whatever else the call may blame.
class ArgumentError : public InputError {
 public:
  using InputError::InputError;
};

/// Call it in a catch block. A plain InputError becomes `bad_input`, and a message about a model starts with `path`.
shohin_status report_exception(shohin_status bad_input, const char* path) noexcept;

template <class Action>
shohin_status guarded(Action action, shohin_status bad_input = SHOHIN_BAD_ARGUMENT,
                      const char* path = nullptr) noexcept {
  try {
    action();
    return SHOHIN_OK;
  } catch (...) {
    return report_exception(bad_input, path);
  }
}

template <class T>
T& required(T* pointer, std::string_view name) {
  if (!pointer) throw ArgumentError("`{}` is NULL", name);
  return *pointer;
}

/// A copy of a struct from the caller, or its defaults for null.
template <class Struct>
Struct settings(const Struct* given) {
  if (!given) return {};
  if (std::ranges::all_of(given->reserved, [](auto word) { return word == 0; })) return *given;
  throw ArgumentError("a struct's reserved fields are not zero: it was not initialised, or is for a later version");
}

}  // namespace shohin::runtime
