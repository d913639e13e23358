// A folder with all that a board needs to run a model from C, and to test that it gives the trainer's answers.
#pragma once

#include <filesystem>

#include "shohin/core/device.h"
#include "shohin/model/model.h"

namespace shohin::cli {

/// As `uname -m` names them.
inline const std::vector<std::string> kArchitectures{"x86_64", "aarch64"};
#if defined(__x86_64__)
inline constexpr std::size_t kOwnArchitecture = 0;
#else
inline constexpr std::size_t kOwnArchitecture = 1;
#endif

/// `folder` must be new or empty. `trainer` computes the answers that the self-test expects. Returns the model file.
std::filesystem::path write_bundle(const Model&, const DevicePtr& trainer, const std::filesystem::path& folder,
                                   std::string_view architecture);

}  // namespace shohin::cli
