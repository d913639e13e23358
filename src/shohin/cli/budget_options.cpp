#include "shohin/cli/budget_options.h"

#include "shohin/train/latency/profile.h"

namespace shohin::cli {

void declare_latency_limit(Parser& p, Budget& budget) {
  p.option("--max-latency", budget.seconds, latency(),
           "The longest that one image may take, on one thread here or on --target: 15ms");
  p.option("--target", budget.board,
           Kind<Board>{"FILE", [](const std::string& file) { return Board(load_profile(file)); }},
           "Estimate latency on the board where `shohin profile` wrote this");
}

void declare_budget(Parser& p, Budget& budget) {
  p.option("--max-params", budget.params, large_count(), "The most parameters that the model may have: 500k, 1.5M");
  p.option("--max-macs", budget.macs, large_count(), "The most multiply-adds for one image");
  p.option("--max-memory", budget.bytes, byte_count(), "The most that the runtime may take for it: 32MB");
  declare_latency_limit(p, budget);
}

}  // namespace shohin::cli
