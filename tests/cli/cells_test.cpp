// `shohin search cells`, `search front` and `profile`, and the limits on latency and memory.
#include <fmt/format.h>

#include "cli/process.h"

namespace shohin::test {
namespace {

namespace fs = std::filesystem;

const std::string kSearch = "search cells builtin:digits --limit 256 --threads 1 ";
const std::string kGrid =
    kSearch + "--method grid --channels 2,6 --depths 0,1 --least-depth 0 --balance 1 --distance 4 ";

TEST_CASE("a grid's front links to its models, and is rebuilt from a copy without the data") {
  const Shell shell;
  const Json result = shell.json(kGrid + "--epochs 4 --drop-path 0.1 --auxiliary 0.4 --out run");
  REQUIRE(result["trials"].size() == 4);
  const Json& fastest = result["front"][0];
  CHECK(fastest["latency_basis"] == "measured");
  CHECK(shell.json("info " + fastest["model"].get<std::string>())["params"] == fastest["params"]);
  CHECK(shell.holds("run/report.html", "href=\"" + fastest["model"].get<std::string>().substr(4)));
  CHECK(shell.holds("run/front.csv", fastest["name"]));
  CHECK(shell.json("eval run builtin:digits")["metrics"] == result["metrics"]);

  fs::rename(shell / "run", shell / "board");
  const Json again =
      shell.json(fmt::format("search front board --max-params {}", result["trials"][0]["params"].get<Index>()));
  CHECK(again["model"] == "board/models/2@0-0-0.safetensors");
  CHECK(shell.holds("board/fronts/1/front.csv", "../../models/2@0-0-0"));
  CHECK(shell.run("search front board --max-params 10") == 3);

  Json damaged = Json::parse(shell.read("board/trials.json"));
  damaged["trials"][0]["memory_bytes"] = 1e95;
  shell.write("board/trials.json", damaged.dump());
  shell.check_bad_call("search front board", "out of range");
}

TEST_CASE("a killed search loses no finished trial") {
  const Shell shell;
  Process process(shell, kGrid + "--epochs 30 --out run");
  REQUIRE(process.runs_until(
      [&] { return fs::exists(shell / "run/trials.csv") && shell.holds("run/trials.csv", "models/"); }));
  process.stop(SIGKILL);
  const Json before = Json::parse(shell.read("run/trials.json"))["trials"][0];
  const Json resumed = shell.json("search cells --resume run");
  CHECK(resumed["trials"].size() == 4);
  CHECK(resumed["trials"][0]["seconds"] == before["seconds"]);
  CHECK(shell.json("search cells --resume run")["front"] == resumed["front"]);
}

TEST_CASE("a trial that shares a time keeps its share when it is resumed") {
  const Shell shell;
  Process process(shell, kGrid + "--time 2s --max-params 1500 --out run");
  REQUIRE(process.runs_until([&] { return fs::exists(shell / "run/search/2@0-0-0.safetensors"); }));
  process.stop(SIGTERM);
  const Json stopped = Json::parse(shell.read("run/trials.json"))["trials"];
  REQUIRE(stopped.size() == 4);  // The other three are over the budget.
  CHECK(shell.json("search cells --resume run")["front"][0]["seconds"] > 0.8 * stopped[3]["seconds"].get<double>());
}

TEST_CASE(
    "evolution finds the one network that a tight budget admits, and cuts short epochs that the time cannot hold") {
  const Shell shell;
  const Json result = shell.json(kSearch + "--max-params 900 --epochs 1000000 --time 0.5s");
  CHECK(result["front"][0]["name"] == "snas:4-4-4@0-0-0");
}

TEST_CASE("a search goes on after a failed trial") {
  const Shell shell;
  CHECK(shell.run(kGrid + "--epochs 2 --optimizer sgd --lr 1e6 --weight-decay 100 --out run") == 1);
  CHECK(shell.holds("stderr", "no training succeeded"));
  CHECK(Json::parse(shell.read("run/trials.json"))["trials"].size() == 4);
}

TEST_CASE("a profile gives estimates that are labelled, and every command keeps to limits on them") {
  const Shell shell;
  CHECK(shell.json("profile --time 2s")["networks"] > 2);
  const auto estimate = [&](const std::string& model) {
    return shell.json("info --target board.json " + model)["estimated_ms"].get<double>();
  };

  const double limit = 3 * estimate("snas:4@0-0-0 --size 8");
  const Json search = shell.json(
      kSearch +
      fmt::format("--epochs 2 --briefs 7 --finalists 2 --target board.json --max-latency {:f}ms --out run", limit));
  for (const Json& trial : search["trials"]) CHECK((trial["stage"] == "over budget" || trial["latency_ms"] <= limit));
  CHECK(search["front"][0]["latency_basis"] == "estimated");

  const std::string tasks = " builtin:digit-tasks --epochs 1 --limit 256 --target board.json ";
  const double half = estimate("resnet9:0.25 --size 16") / 2;
  for (const std::string command : {"train", "search branches"}) {
    const Json result = shell.json(command + tasks + fmt::format("--max-latency {:f}ms", half));
    CHECK(shell.holds("stderr", "ms estimated"));
    CHECK(estimate(result["model"]) <= half);
    CHECK(shell.run(command + tasks + "--max-latency 0.001us") == 3);
    CHECK(shell.run(command + tasks + "--max-memory 1KB") == 3);
  }
  shell.json("train colours --model resnet18:0.1 --size 128 --epochs 1 --out large");
  const std::string quicker = fmt::format(" --target board.json --max-latency {:f}ms", estimate("large") * 0.7);
  CHECK(shell.run("info large" + quicker) == 3);
  shell.json("train colours --model large --epochs 1 --out small" + quicker);
  CHECK(shell.json("info small" + quicker)["input"][2] < 128);
  CHECK(shell.run(kSearch + "--max-latency 0.001us --out none") == 3);
  CHECK(!fs::exists(shell / "none"));
  shell.check_bad_call("profile", "never overwrites");
}

TEST_CASE("the paper's networks are listed without training, with a genotype from a file too") {
  const Shell shell;
  shell.write("my cell.txt",
              "\xef\xbb\xbfGenotype(normal=[('sep_conv_3x3', 0), ('skip_connect', 1)], normal_concat=[2],\r\n"
              "reduce=[('max_pool_3x3', 0), ('max_pool_3x3', 1)], reduce_concat=[2])\r\n");
  const Json trials = shell.json(kSearch + "--space paper --list --genotype 'my cell.txt'")["trials"];
  REQUIRE(trials.size() == 54);
  CHECK(trials[0]["name"] == "cells:my cell.txt:12@3-9-6");
  CHECK(!fs::exists(shell / "runs"));
  CHECK(shell.json("bench 'cells:my cell.txt:4@1-1-1' --layers --steps 3")["blocks"][1]["name"] == "cell.0");
  shell.check_bad_call("info cells:nobody:4@1-1-1", "no file and none of");
  shell.check_bad_call(kSearch + "--balance 3", "no effect");
  shell.check_bad_call(kSearch + "--val-fraction 0", "chooses on val");
  shell.check_bad_call("train builtin:digits --drop-path 0.2", "cell networks");
}

}  // namespace
}  // namespace shohin::test
