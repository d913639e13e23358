// The error that the caller can put right. Any other exception is a fault in Shohin or in the machine.
#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

namespace shohin {

/// A wrong call or bad input. The message names the cause and, where there is one, the remedy.
class InputError : public std::runtime_error {
 public:
  template <class... Arguments>
  explicit InputError(fmt::format_string<Arguments...> format, Arguments&&... arguments)
      : std::runtime_error(fmt::format(format, std::forward<Arguments>(arguments)...)) {}
};

}  // namespace shohin
