#include "shohin/cli/commands.h"
#include "shohin/core/error.h"

namespace shohin::cli {

void search_command(Arguments arguments) {
  const std::string_view what = arguments.size() > 1 ? arguments[1] : "";
  if (what == "branches") return search_branches_command(arguments.subspan(1));
  if (what == "predictors") return search_predictors_command(arguments.subspan(1));
  if (what == "cells") return search_cells_command(arguments.subspan(1));
  if (what == "front") return search_front_command(arguments.subspan(1));
  const std::string_view usage =
      "Usage: shohin search branches DATA [OPTIONS]   One small network for many tasks\n"
      "       shohin search predictors [OPTIONS]      How well that predicts on datasets that it has not seen\n"
      "       shohin search cells DATA [OPTIONS]      The best trade-offs between accuracy, size, latency and power\n"
      "       shohin search front RUN [OPTIONS]       Those again, measured on this machine";
  if (what != "--help" && what != "-h") throw InputError("say what to search for\n{}", usage);
  fmt::print("{}\n", usage);
}

}  // namespace shohin::cli
