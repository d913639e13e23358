// `shohin prune`.
#include "cli/process.h"
#include "shohin/model/model_file.h"
#include "shohin/train/latency/board.h"
#include "shohin/train/latency/profiler.h"
#include "shohin/train/latency/sample_networks.h"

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
  CHECK(result["search"]["score"] <= result["search"]["start_score"]);
  CHECK(5 * fs::file_size(shell / "sparse/model.safetensors") < before.size());
  CHECK(shell.json("eval sparse builtin:digits")["metrics"] == result["after"]);
  CHECK(shell.holds("sparse/report.html", "operations for each weight"));

  CHECK(shell.run("prune dense builtin:digits --params 5000 --out none") == 3);
  CHECK(!fs::exists(shell / "none"));
  CHECK(shell.read("dense/model.safetensors") == before);
  shell.check_bad_call("prune dense builtin:digits", "give --params");
  shell.check_bad_call("prune dense colours --macs 2", "not among the model's 10 classes");
  shell.check_bad_call("prune dense builtin:digits --macs 2 --size 16", "keeps the model's --size");

  shell.check_bad_call("prune sparse builtin:digits --params 2", "meets these targets as it is");
  const Json again = shell.json("prune sparse builtin:digits --macs 12 --method erk --epochs 1 --limit 128");
  CHECK(again["params_ratio"] >= result["params_ratio"]);
}

TEST_CASE("a limit on latency prunes until the board's estimate meets it") {
  const Shell shell;
  shell.json("train builtin:digits --model resnet9:0.5 --size 16 --epochs 1 --limit 128 --out dense");
  Random random(0, "board");
  std::vector<TimedNetwork> networks(40);
  for (auto& [steps, seconds] : networks) {
    for (const StepWork& step : steps = work_of(random_network(random))) seconds.push_back(1e-7 + 1e-9 * step.macs);
  }
  save_profile(fit_profile(*open_cpu(), networks), shell / "board.json");
  const Board board(load_profile(shell / "board.json"));
  const auto latency = [&](const char* run) {
    return board.latency(load_model(shell / run / "model.safetensors").network);
  };
  const double limit = latency("dense") / 8;
  const std::string prune = "prune dense builtin:digits --epochs 1 --limit 128 --candidates 6 --target board.json";
  shell.json(fmt::format("{} --max-latency {:.3f}us --out quick", prune, 1e6 * limit));
  CHECK(latency("quick") <= limit);
  CHECK(latency("quick") > limit / 2);
  CHECK(shell.run(prune + " --max-latency 0.01us --out none") == 3);
  CHECK(!fs::exists(shell / "none"));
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

TEST_CASE("a model is pruned on its own tasks, and never scored on images that it has learnt from") {
  const Shell shell;
  std::string table = "image,colour,patient\n";
  for (int i = 0; i < 40; ++i) {
    shell.write(fmt::format("{}.png", i), png_of(tinted_noise({8, 8}, i % 2, i)));
    table += fmt::format("{}.png,{},p{}\n", i, i % 2 == 0 ? "red" : "green", i / 4);
  }
  shell.write("labels.csv", table);
  shell.json("train labels.csv --tasks colour --model resnet9:0.1 --epochs 1 --out dense");
  const std::string prune = "prune dense labels.csv --params 2 --method erk --epochs 1";
  shell.json(prune + " --out sparse");
  CHECK(shell.read("sparse/splits.csv") == shell.read("dense/splits.csv"));
  CHECK(!shell.holds("stderr", "not the files"));
  shell.check_bad_call(prune + " --tasks colour --group patient", "leave --group out");
  shell.check_bad_call("train labels.csv --tasks colour --model dense --val-fraction 0.3", "leave --val-fraction out");

  for (int i = 0; i < 40; ++i) shell.write(fmt::format("{}.png", i), jpeg_of(tinted_noise({8, 8}, i % 2, i)));
  shell.json(prune);
  CHECK(shell.holds("stderr", "not the files that the model learnt from"));
}

}  // namespace
}  // namespace shohin::test
