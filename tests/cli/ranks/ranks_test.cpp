// Commands under Open MPI's mpirun, with the ranks on this machine.
#include <sched.h>

#include <fstream>

#include "cli/process.h"
#include "shohin/core/host.h"

namespace shohin::test {
namespace {

namespace fs = std::filesystem;

constexpr const char* kGrid =
    "search cells builtin:digits --method grid --channels 4,6 --depths 0,1 --least-depth 0 --limit 256 --threads 1";

/// The ranks talk through shared memory alone.
std::string mpirun(int ranks) {
  return fmt::format(
      "mpirun -n {} --allow-run-as-root --oversubscribe --bind-to none --mca pml ob1 --mca btl self,vader", ranks);
}

std::map<std::string, Json> scores_of(const Json& result) {
  std::map<std::string, Json> scores;
  for (const Json& trial : result["trials"]) scores[trial["name"]] = trial["accuracy"];
  return scores;
}

/// The last of the processes that mpirun has started.
pid_t last_rank(const Process& launcher) {
  pid_t last = 0;
  std::ifstream children(fmt::format("/proc/{0}/task/{0}/children", launcher.id()));
  for (pid_t child = 0; children >> child;) last = child;
  REQUIRE(last > 0);
  return last;
}

// Every epoch ends with a check that the ranks' weights are equal, which would fail the command.
TEST_CASE("two ranks train to one rank's accuracy, and resume to the same bits after one is killed") {
  Shell shell;
  const std::string train = "train builtin:digits --model resnet9:0.25 --epochs 12 --ema 0.9 --threads 1";
  const double alone = shell.json(train)["metrics"]["class"]["accuracy"];
  shell.launcher = mpirun(2);
  CHECK(shell.json(train + " --out whole")["metrics"]["class"]["accuracy"] > alone - 0.015);
  CHECK(shell.holds("stderr", "on each of 2 ranks"));
  {
    Process process(shell, train + " --out broken");
    REQUIRE(process.runs_until([&] { return fs::exists(shell / "broken/checkpoint.safetensors"); }));
    kill(last_rank(process), SIGKILL);
    CHECK(process.stop(0) != 0);
  }
  shell.json("train --resume broken");
  CHECK(shell.read("broken/model.safetensors") == shell.read("whole/model.safetensors"));
  shell.json("train builtin:digit-scenes --model yolo-nas-n:0.25 --time 1s --limit 64 --threads 1");
}

TEST_CASE("a grid on two ranks gives one rank's trials and scores, and a dead rank loses no finished one") {
  Shell shell;
  const std::string grid = std::string(kGrid) + " --epochs 6";
  const auto alone = scores_of(shell.json(grid));
  REQUIRE(alone.size() >= 4);
  shell.launcher = mpirun(2);
  CHECK(scores_of(shell.json(grid)) == alone);

  Process process(shell, grid + " --out broken");
  REQUIRE(process.runs_until([&] { return fs::exists(shell / "log") && shell.holds("log", "% in"); }));
  kill(last_rank(process), SIGKILL);
  CHECK(process.stop(0) != 0);
  const Json before = Json::parse(shell.read("broken/trials.json"))["trials"];
  const Json resumed = shell.json("search cells --resume broken");
  CHECK(scores_of(resumed) == alone);
  for (std::size_t i = 0; i < before.size(); ++i) {
    if (!before[i]["accuracy"].is_null()) CHECK(resumed["trials"][i]["seconds"] == before[i]["seconds"]);
  }
}

TEST_CASE("the other searches and pruning run on two ranks") {
  Shell shell;
  shell.launcher = mpirun(2);
  const Json cells = shell.json(
      "search cells builtin:digits --channels 8 --depths 2 --briefs 8 --finalists 3 --epochs 2 --limit 256 --threads "
      "1");
  CHECK(std::ranges::count_if(cells["trials"], [](const Json& t) { return t["model"].is_string(); }) == 3);
  const std::string branches = "search branches builtin:digit-tasks --model resnet9:0.1 --limit 256 --threads 1";
  CHECK(shell.json(branches + " --epochs 2 --max-macs 2M --out tree")["trials"].size() > 2);
  CHECK(shell.json(branches + " --method heuristic --time 2s")["trials"].size() > 2);
  const Json pruned = shell.json(
      "prune tree builtin:digit-tasks --params 4 --macs 3 --epochs 1 --limit 256 --candidates 21 --threads 1");
  CHECK((pruned["params_ratio"] >= 4 && pruned["macs_ratio"] >= 3 && pruned["search"]["candidates"] == 21));
}

TEST_CASE("ranks that were told different things stop, and say so") {
  Shell shell;
  shell.launcher = fmt::format("{} '{}' train builtin:digits --epochs 1 --threads 1 : -n 1", mpirun(1), SHOHIN_PROGRAM);
  CHECK(shell.run("train builtin:digits --epochs 2 --threads 1") == 2);
  CHECK(shell.holds("stderr", "the ranks differ"));
}

TEST_CASE("ranks that may run on the same cores divide them") {
  Shell shell;
  shell.launcher = mpirun(2);
  shell.json("train colours --model resnet9:0.05 --epochs 1");
  cpu_set_t cores{};
  sched_getaffinity(0, sizeof cores, &cores);
  const int threads = std::max(1, CPU_COUNT(&cores) / 2);
  CHECK(shell.holds("stderr", fmt::format(" {} thread", std::min(threads, available_cores()))));
}

}  // namespace
}  // namespace shohin::test
