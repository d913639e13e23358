// The limits on a model, and the board that they are about.
#pragma once

#include "shohin/cli/parser.h"
#include "shohin/train/budget.h"

namespace shohin::cli {

/// Declares --target.
void declare_target(Parser&, Board&);
/// Declares that and --max-params, --max-macs, --max-latency and --max-memory.
void declare_budget(Parser&, Budget&);

}  // namespace shohin::cli
