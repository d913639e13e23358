#include "shohin/nn/zoo.h"
#include "shohin/train/budget.h"
#include "shohin/train/latency/profiler.h"
#include "shohin/train/latency/sample_networks.h"
#include "support/checks.h"

namespace shohin::test {
namespace {

/// A made-up board: a time for each step, for each multiply-add and for each element.
TimedNetwork on_paper(const Graph& network) {
  TimedNetwork timed{work_of(network)};
  for (const StepWork& step : timed.steps)
    timed.seconds.push_back(2e-6 + (step.kind == StepWork::Kind::depthwise ? 9e-10 : 1e-10) * step.macs +
                            5e-10 * step.written);
  return timed;
}

TEST_CASE("a profile recovers a board's rates, keeps them in its file, and decides a budget") {
  Random random(0, "latency");
  std::vector<TimedNetwork> networks;
  while (networks.size() < 60) networks.push_back(on_paper(random_network(random)));
  const ScratchFolder folder;
  save_profile(fit_profile(*open_cpu(), networks), folder / "board.json");
  const Board board(load_profile(folder / "board.json"));
  for (const char* name : {"mobilenet:0.5", "snas:12@2-2-2", "yolo-nas-n"}) {
    const Graph network = find_in_zoo(name)->build(3, 64, 64, 10);
    double seconds = 0;
    for (const double step : on_paper(network).seconds) seconds += step;
    CHECK(board.latency(network) / seconds == doctest::Approx(1).epsilon(0.03));
    CHECK(Budget{.seconds = 1.2 * seconds, .board = board}.admits(network));
    CHECK_FALSE(Budget{.seconds = seconds, .board = board}.admits(network));
  }
}

TEST_CASE("the steps of a plan hold all of a network's multiply-adds") {
  const Graph network = find_in_zoo("cells:amoebanet:8@1-0-1")->build(3, 32, 32, 10);
  double macs = 0;
  for (const StepWork& step : work_of(network)) macs += step.macs;
  CHECK(macs == static_cast<double>(summarise(network.outputs).total.macs));
}

TEST_CASE("what is no profile is refused by name") {
  const ScratchFolder folder;
  for (const char* text :
       {"", "[]", "{}",
        R"({"shohin.profile": 1, "device": "", "lanes": 4, "networks": 1, "rates": [[],[],[],[],[],[],[],[],[],[]]})"})
    check_refused([&] { load_profile(folder.write("board.json", text)); }, "board.json");
}

}  // namespace
}  // namespace shohin::test
