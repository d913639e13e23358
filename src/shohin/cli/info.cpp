#include "shohin/cli/budget_options.h"
#include "shohin/cli/network_options.h"
#include "shohin/cli/output.h"
#include "shohin/model/merge_branches.h"
#include "shohin/model/summary.h"

namespace shohin::cli {

void info_command(Arguments arguments) {
  Parser parser("info", "Lists a network's layers, parameters, multiply-adds (MACs) and memory, for one image.",
                "  shohin info snas:12@4-10-4\n"
                "  shohin info mobilenet:0.25 --size 64 --classes 100\n"
                "  shohin info runs/1 --json");
  NetworkOptions options(parser);
  Budget budget;
  const Board& board = budget.board;
  declare_budget(parser, budget);
  parser.parse(arguments);

  const Graph network = options.open();
  budget.require(network, options.name(), "choose a narrower network or a smaller --size");
  const auto [layers, total] = summarise(network.outputs);
  const Cost fused = fused_cost(network);
  const auto working_bytes =
      static_cast<Index>(compile(parser.open_device(), with_branches_merged(network).outputs).memory_bytes());
  const bool has_target = parser.word_of("--target").has_value();
  Json list = Json::array();
  std::vector<std::vector<std::string>> rows{{"layer", "op", "output", "parameters", "MACs"}};
  for (const LayerSummary& layer : layers) {
    list.push_back({{"name", layer.name},
                    {"op", layer.op},
                    {"output", layer.output},
                    {"params", layer.cost.params},
                    {"macs", layer.cost.macs}});
    rows.push_back(
        {layer.name, layer.op, to_string(layer.output), grouped(layer.cost.params), grouped(layer.cost.macs)});
  }
  if (parser.json()) {
    Json json{{"model", options.name()},
              {"input", network.inputs[0].shape()},
              {"params", total.params},
              {"nonzero_params", total.nonzero_params},
              {"macs", total.macs},
              {"nonzero_macs", total.nonzero_macs},
              {"fused_params", fused.params},
              {"fused_macs", fused.macs},
              {"working_bytes", working_bytes},
              {"layers", list}};
    if (has_target) json.update({{"target", board.description()}, {"estimated_ms", 1e3 * board.latency(network)}});
    return print_json(json);
  }
  print_table(rows, 3);
  fmt::print(
      "\ninput       {}\nparameters  {} ({} non-zero)\nMACs        {} ({} non-zero)\nmemory      {} KB of weights, {} "
      "KB to run\n",
      to_string(network.inputs[0].shape()), grouped(total.params), grouped(total.nonzero_params), grouped(total.macs),
      grouped(total.nonzero_macs), grouped(total.params * Index{sizeof(float)} / 1024), grouped(working_bytes / 1024));
  fmt::print("fused       {} parameters, {} MACs\n", grouped(fused.params), grouped(fused.macs));
  if (has_target)
    fmt::print("latency     {:.3g} ms, estimated for {}\n", 1e3 * board.latency(network),
               printable(board.description()));
}

}  // namespace shohin::cli
