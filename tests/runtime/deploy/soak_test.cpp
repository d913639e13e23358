// A camera's program runs for months.
#include <atomic>
#include <barrier>
#include <fstream>
#include <thread>

#include "runtime/fixtures.h"

namespace shohin::test {
namespace {

Index resident_pages() {
  Index pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages;
}

TEST_CASE("a million frames from four threads give their answers, and take no more memory than the first few") {
  constexpr int kThreads = 4;
  constexpr int kFirstFrames = 100;
  constexpr int kFrames = 1'000'000 / kThreads;
  const ModelHandle model = open(model_from_zoo("resnet9:0.01"));
  const std::array frames{Encoded(photo({24, 16}, 1), SHOHIN_RGB), Encoded(photo({30, 20}, 2), SHOHIN_NV12)};
  const auto score_of = [&](const ContextHandle& context, int frame) {
    shohin_classification best{};
    const bool fails = shohin_run_frame(context.get(), &frames.at(frame % 2).frame) != SHOHIN_OK ||
                       shohin_get_classification(context.get(), nullptr, &best) != SHOHIN_OK;
    return fails ? NAN : best.score;
  };
  const std::array expected{score_of(context_for(model), 0), score_of(context_for(model), 1)};
  std::vector<ContextHandle> contexts;
  for (int i = 0; i < kThreads; ++i) contexts.push_back(context_for(model));

  std::atomic<int> right = 0;
  std::vector<Index> pages;
  std::barrier pause(kThreads, [&]() noexcept { pages.push_back(resident_pages()); });
  std::vector<std::jthread> threads;
  for (const ContextHandle& context : contexts) {
    threads.emplace_back([&] {
      for (int frame = 1; frame <= kFrames; ++frame) {
        right += score_of(context, frame) == expected.at(frame % 2) ? 1 : 0;
        if (frame == kFirstFrames || frame == kFrames) pause.arrive_and_wait();
      }
    });
  }
  threads.clear();
  CHECK(right == kThreads * kFrames);
  CHECK(pages.at(1) - pages.at(0) < 64);  // Reading the first count takes a few. A byte a frame would take 244.
}

}  // namespace
}  // namespace shohin::test
