// Models, frames and handles for the runtime's tests.
#pragma once

#include <shohin.h>

#include "shohin/model/model_file.h"
#include "support/checks.h"

namespace shohin::test {

/// Smooth waves of colour, different for each seed and in each direction.
Image photo(ImageSize, std::uint64_t seed);

/// A network of the zoo for 24x16 images, with statistics from such photos so that its answers depend on them.
Model model_from_zoo(const char* name, Index channels = 3);

/// An RGB image in another format, with `gap` bytes of junk behind each row. YUV is BT.601, with limited range.
struct Encoded {
  Bytes bytes;
  shohin_frame frame;

  Encoded(const Image&, shohin_pixel_format, int gap = 0);
  Encoded(const Encoded&) = delete;
  Encoded& operator=(const Encoded&) = delete;
};

using ModelHandle = std::unique_ptr<shohin_model, decltype(&shohin_model_close)>;
using ContextHandle = std::unique_ptr<shohin_context, decltype(&shohin_context_destroy)>;

ModelHandle open(const Model&, const shohin_model_options& = {});
ContextHandle context_for(const ModelHandle&, int threads = 1);

/// Runs the frame, and gives the first task's raw output. Empty if a call fails.
Floats output_for(const ContextHandle&, const shohin_frame&);

void check_status(shohin_status actual, shohin_status expected, std::string_view words);

}  // namespace shohin::test
