// The limits on a model, and the board that they are about.
#pragma once

#include "shohin/cli/parser.h"
#include "shohin/train/budget.h"

namespace shohin::cli {

/// Declares --max-params, --max-macs, --max-latency, --max-memory and --target.
void declare_budget(Parser&, Budget&);
/// Just --max-latency and --target.
void declare_latency_limit(Parser&, Budget&);

}  // namespace shohin::cli
