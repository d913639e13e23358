// The commonest chains, which microkernels apply in their own registers without the interpreter.
#pragma once

#include <optional>

#include "shohin/kernels/convolution.h"
#include "shohin/kernels/cpu/microkernels.h"

namespace shohin::kernels::cpu {

/// Whether a source only loads a tensor.
bool is_plain(const Source&);

/// A source that loads a tensor, scales and shifts its channels, and clamps.
std::optional<Inlet> simplify(const Source&);

/// A sink that shifts each channel, adds a tensor, clamps and stores, or does only some of the first three.
std::optional<Outlet> simplify(const Sink&);

/// One target for each source, at most a ReLU before it, and a simple sink.
bool is_simple_depthwise(const Convolution&);

}  // namespace shohin::kernels::cpu
