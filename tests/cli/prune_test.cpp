// `shohin prune`.
#include "cli/process.h"

namespace shohin::test {
namespace {

namespace fs = std::filesystem;

void check_targets(const Shell& shell, const std::string& model, const std::string& data,
                   const std::string& more = "") {
  INFO(model, more);
  const Json dense = shell.json("info " + model);
  const Json result =
      shell.json(fmt::format("prune {} {} --params 4 --macs 3 --epochs 1 --limit 128 {}", model, data, more));
  const Json pruned = shell.json("info " + result["model"].get<std::string>());
  CHECK(4 * pruned["nonzero_params"].get<Index>() <= dense["params"].get<Index>());
  CHECK(3 * pruned["nonzero_macs"].get<Index>() <= dense["macs"].get<Index>());
  CHECK(result["macs_ratio"] == dense["macs"].get<double>() / pruned["nonzero_macs"].get<double>());
}

TEST_CASE("a pruned classifier keeps its accuracy in a smaller file, and resumes to its targets") {
  const Shell shell;
  shell.json("train builtin:digits --model resnet9:0.25 --epochs 6 --out dense");
  const std::string before = shell.read("dense/model.safetensors");
  Process process(shell, "prune dense builtin:digits --params 10 --macs 8 --epochs 8 --out sparse");
  REQUIRE(process.runs_until([&] { return fs::exists(shell / "sparse/checkpoint.safetensors"); }));
  process.stop(SIGKILL);
  const Json result = shell.json("prune --resume sparse");
  CHECK((result["params_ratio"] >= 10 && result["macs_ratio"] >= 8));
  CHECK(result["after"]["class"]["accuracy"] > 0.95);
  CHECK(result["search"]["loss"] <= result["search"]["best_rule_loss"]);
  CHECK(5 * fs::file_size(shell / "sparse/model.safetensors") < before.size());
  CHECK(shell.json("eval sparse builtin:digits")["metrics"] == result["after"]);
  CHECK(shell.holds("sparse/report.html", "operations for each weight"));

  CHECK(shell.run("prune dense builtin:digits --params 5000 --out none") == 3);
  CHECK(!fs::exists(shell / "none"));
  CHECK(shell.read("dense/model.safetensors") == before);
  shell.check_bad_call("prune dense builtin:digits", "give --params");
  shell.check_bad_call("prune dense colours --macs 2", "does not know");
}

TEST_CASE("every method, and every kind of model, meets both targets in the saved file") {
  const Shell shell;
  shell.json(
      "search branches builtin:digit-tasks --model resnet9:0.1 --method separate --epochs 1 --limit 128 --out tree");
  for (const char* method : {"rsa", "firefly", "genetic", "random", "uniform", "global", "erk", "lamp"})
    check_targets(shell, "tree", "builtin:digit-tasks", fmt::format("--method {}", method));
  shell.json("export tree --out tree.onnx");
  check_targets(shell, "tree.onnx", "builtin:digit-tasks");
  shell.json("train builtin:digit-scenes --model yolo-nas-n:0.25 --epochs 1 --limit 128 --out detector");
  check_targets(shell, "detector", "builtin:digit-scenes", "--candidates 6");
  shell.json("train builtin:shapes --model resnet18:0.1 --epochs 1 --limit 128 --out maps");
  check_targets(shell, "maps", "builtin:shapes", "--candidates 6");
}

}  // namespace
}  // namespace shohin::test
