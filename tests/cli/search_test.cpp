// `shohin search branches`, and the trees that it writes.
#include <fmt/format.h>

#include "cli/process.h"

namespace shohin::test {
namespace {

namespace fs = std::filesystem;

const std::string kSearch = "search branches builtin:digit-tasks --model resnet9:0.1 --limit 512 --threads 1 ";

std::vector<Index> chosen_layers(const Json& result) {
  std::vector<Index> layers;
  for (const Json& trial : result["trials"]) {
    if (trial["chosen"].get<bool>()) layers.push_back(trial["layers"]);
  }
  return layers;
}

TEST_CASE("the baselines share every layer or none, and a weight of 1 on depth shares every layer too") {
  const Shell shell;
  const Json shared = shell.json(kSearch + "--epochs 1 --method shared");
  const Json separate = shell.json(kSearch + "--epochs 1 --method separate");
  CHECK(chosen_layers(shared) == std::vector<Index>{8, 8});
  CHECK(chosen_layers(separate) == std::vector<Index>{0, 0});
  CHECK(separate["macs"].get<double>() == doctest::Approx(3 * shared["macs"].get<double>()).epsilon(1e-3));
  CHECK(shell.json("info runs/2")["macs"] == separate["macs"]);
  CHECK(shell.json(kSearch + "--epochs 1 --green 1")["metrics"] == shared["metrics"]);
  CHECK(shared["search"]["energy"] != "estimated");
}

TEST_CASE("the heuristic chooses by equation 3, and its table teaches the predictors") {
  const Shell shell;
  const Json result =
      shell.json(kSearch + "--epochs 4 --method heuristic --rounds 1 --green 0.02 --watts 50 --out run");
  std::map<std::string, double> best;
  for (const Json& trial : result["trials"])
    best[trial["task"]] = std::max<double>(best[trial["task"]], trial["goodness"]);
  for (const Json& trial : result["trials"]) {
    if (trial["chosen"].get<bool>()) CHECK(trial["goodness"] == doctest::Approx(best[trial["task"]]));
  }
  CHECK(result["trials"].back()["goodness"] ==
        doctest::Approx(0.98 * result["trials"].back()["accuracy"].get<double>() + 0.02));
  CHECK(result["metrics"]["digit"]["accuracy"] > 0.5);
  CHECK(result["search"]["co2_kg"] > 0);
  for (const char* heading : {"The tree", "Goodness by branch point", "What the search cost"})
    CHECK(shell.holds("run/report.html", heading));
  CHECK(shell.json("search predictors --trials run/trials.csv")["predictors"].size() == 7);
}

TEST_CASE("a tree keeps to its budget, and one that nothing meets exits with 3 and names the least") {
  const Shell shell;
  const Index least = shell.json(kSearch + "--epochs 1 --method shared")["macs"];
  const Json tree =
      shell.json(kSearch + fmt::format("--epochs 2 --method heuristic --green 0 --max-macs {}", least * 5 / 4));
  CHECK(tree["trials"].size() > 2);
  for (const Json& trial : tree["trials"]) CHECK(trial["macs"] <= least * 5 / 4);
  CHECK(shell.run(kSearch + fmt::format("--max-macs {} --out none", least - 1)) == 3);
  CHECK(shell.holds("stderr", fmt::format("{} MACs", fmt::group_digits(least))));
  CHECK(shell.run(kSearch + fmt::format("--upper 2 --max-macs {} --out none", least)) == 3);
  CHECK(!fs::exists(shell / "none"));

  shell.json("train builtin:digits --epochs 1 --max-params 20,000 --out narrow");
  CHECK(shell.json("info narrow")["params"] <= 20'000);
  CHECK(shell.run("train builtin:digits --max-params 0.01k") == 3);
}

TEST_CASE("a search that is stopped or killed resumes to the same bits, and trains nothing twice") {
  const Shell shell;
  const std::string search = kSearch + "--epochs 6 --method heuristic --green 0 --out ";
  shell.json(search + "whole");
  for (const int signal : {SIGTERM, SIGKILL}) {
    const std::string run = std::to_string(signal);
    Process process(shell, search + run);
    REQUIRE(process.runs_until([&] { return fs::exists(shell / run / "search/task2-round1.safetensors"); }));
    process.stop(signal);
    shell.json("search branches --resume " + run);
    const std::string log = shell.read("stderr");
    CHECK(log.find("epoch ") > log.find("places for digit"));
    CHECK(shell.read(run + "/trials.csv") == shell.read("whole/trials.csv"));
    CHECK(shell.read(run + "/model.safetensors") == shell.read("whole/model.safetensors"));
  }
  CHECK(chosen_layers(shell.json("search branches --resume whole")).size() == 2);
  CHECK(!shell.holds("stderr", "places for"));
}

TEST_CASE("a dense tree with three heads learns, and gives the same scores through ONNX") {
  const Shell shell;
  const Json tree =
      shell.json("search branches builtin:shapes --model mobilenet:0.1 --epochs 6 --upper 20 --threads 1 --out run");
  CHECK(tree["macs"] > tree["trials"][0]["macs"]);
  shell.json("export run --out tree.onnx");
  const Json exported = shell.json("compare tree.onnx --data builtin:shapes")["models"][0];
  CHECK(exported["macs"] == tree["macs"]);
  for (const auto& [task, limit] : {std::pair{"edges", 45}, {"normals", 16}, {"shading", 19}}) {
    CHECK(tree["metrics"][task]["mae"] < limit);
    CHECK(exported["metrics"][task]["mae"] ==
          doctest::Approx(tree["metrics"][task]["mae"].get<double>()).epsilon(1e-3));
  }
}

TEST_CASE("a wrong search is refused before anything is trained") {
  const Shell shell;
  shell.check_bad_call("search", "branches");
  shell.check_bad_call("search branches colours", "branching needs two");
  shell.check_bad_call(kSearch + "--method shared --green 0.5", "no effect");
  shell.check_bad_call(kSearch + "--lower 9", "up to 8 layers");
  shell.check_bad_call(kSearch + "--method heuristic --val-fraction 0", "chooses on val");
  shell.check_bad_call(kSearch + "--max-macs 1,5M", "1,5M");
  CHECK(!fs::exists(shell / "runs"));
}

}  // namespace
}  // namespace shohin::test
