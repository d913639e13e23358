#include "shohin/devices/thread_team.h"

#include <hwy/cache_control.h>
#include <omp.h>

#include <algorithm>
#include <atomic>
#include <thread>

#include "shohin/kernels/cpu/job.h"

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace shohin {
namespace {

using namespace kernels::cpu;  // NOLINT(google-build-using-namespace)

constexpr Index kPage = 1024;  // Floats.

/// Denormal numbers cost a hundred cycles each, and small gradients are full of them.
class FlushDenormals {
 public:
  FlushDenormals() : saved_(read()) { write(saved_ | kFlush); }
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;
  ~FlushDenormals() { write(saved_); }

 private:
#if defined(__x86_64__)
  static constexpr std::uint64_t kFlush = 0x8040;
  static std::uint64_t read() { return _mm_getcsr(); }
  static void write(std::uint64_t mode) { _mm_setcsr(static_cast<unsigned>(mode)); }
#else
  static constexpr std::uint64_t kFlush = 1 << 24;
  static std::uint64_t read() {
    std::uint64_t mode = 0;
    asm volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
  }
  static void write(std::uint64_t mode) { asm volatile("msr fpcr, %0" : : "r"(mode)); }
#endif

  std::uint64_t saved_;
};

class ThreadTeam final : public Executable {
 public:
  ThreadTeam(const Device& device, int threads, std::vector<Wave> waves) : threads_(threads), waves_(std::move(waves)) {
    for (const Wave& wave : waves_) list_tasks(wave);
    taken_ = std::vector<std::atomic<std::uint32_t>>(threads_ * taken_pitch());
    memory_ = device.allocate(temporary_bytes());
  }

  std::size_t temporary_bytes() const override { return (shared_ + threads_ * scratch_) * sizeof(float); }

  void run(std::span<double> seconds) override {
    for (auto& taken : taken_) taken.store(0, std::memory_order_relaxed);
    finished_ = 0;
    ended_.assign(seconds.empty() ? 0 : phases_.size() + 1, omp_get_wtime());
    if (threads_ == 1) {
      work(0);  // OpenMP would allocate a team of one in every run.
    } else {
#pragma omp parallel num_threads(threads_)
      work(omp_get_thread_num());
    }
    for (std::size_t i = 0; i < seconds.size(); ++i) seconds[i] = ended_[wave_starts_[i + 1]] - ended_[wave_starts_[i]];
  }

 private:
  struct Task {
    const Job* job;
    Index shared;  // The offset of the job's shared memory.
    Index index;
    int phase;
    double place;  // In [0, 1): where it stands among its job's tasks.
  };

  /// Like phases of a wave's jobs run together.
  void list_tasks(const Wave& wave) {
    std::vector<std::vector<Task>> phases;
    Index shared = 0;
    for (const auto& kernel : wave) {
      const auto* job = static_cast<const Job*>(kernel.get());  // NOLINT: the CPU's back ends make nothing else.
      const Job::Needs needs = job->needs();
      phases.resize(std::max(phases.size(), needs.tasks.size()));
      for (int phase = 0; phase < std::ssize(needs.tasks); ++phase) {
        const Index count = needs.tasks[phase];
        for (Index i = 0; i < count; ++i) {
          phases[phase].push_back({job, shared, i, phase, (static_cast<double>(i) + 0.5) / static_cast<double>(count)});
        }
      }
      shared += round_up(needs.shared, kCacheLine);
      // Whole pages, so that one core's prefetcher does not pull in another's lines.
      scratch_ = std::max(scratch_, round_up(needs.scratch, kPage) + kPage);
    }
    shared_ = std::max(shared_, shared);
    for (std::vector<Task>& phase : phases) {
      if (phase.empty()) continue;
      std::ranges::stable_sort(phase, {}, &Task::place);
      phases_.push_back({std::ssize(tasks_), std::ssize(tasks_) + std::ssize(phase)});
      tasks_.insert(tasks_.end(), phase.begin(), phase.end());
    }
    wave_starts_.push_back(phases_.size());
  }

  Index taken_pitch() const { return std::ssize(phases_) + kCacheLine; }

  void work(int thread) {
    const FlushDenormals flush;

    auto* const shared = reinterpret_cast<float*>(memory_.get());
    float* const scratch = shared + shared_ + thread * scratch_;
    for (Index p = 0; p < std::ssize(phases_); ++p) {
      const Range phase = phases_[p];
      wait_for(phase.first);
      for (int i = 0; i < threads_ && finished_.load(std::memory_order_relaxed) < phase.last; ++i) {
        // Shares go from the back, so that a lone task is the first thread's.
        const int owner = (thread + i) % threads_;
        const Range share = piece(phase.size(), threads_, threads_ - 1 - owner);
        if (share.size() == 0) continue;
        std::atomic<std::uint32_t>& taken = taken_[owner * taken_pitch() + p];
        Index done = 0;
        for (Index next = 0; (next = taken.fetch_add(1, std::memory_order_relaxed)) < share.size(); ++done) {
          const Task& task = tasks_[phase.first + share.first + next];
          task.job->run(task.phase, task.index, {shared + task.shared, scratch});
        }
        const bool was_last = done > 0 && finished_.fetch_add(done, std::memory_order_release) + done == phase.last;
        if (was_last && !ended_.empty()) ended_[p + 1] = omp_get_wtime();
      }
    }
  }

  void wait_for(Index count) const {
    constexpr int kSpins = 1000;  // Some tens of microseconds. After that, the awaited thread may need this core.
    for (int spins = 0; finished_.load(std::memory_order_acquire) < count; spins = std::min(spins + 1, kSpins)) {
      spins < kSpins ? hwy::Pause() : std::this_thread::yield();
    }
  }

  int threads_;
  std::vector<Wave> waves_;
  std::vector<Task> tasks_;
  std::vector<Range> phases_;                // Of tasks.
  std::vector<std::size_t> wave_starts_{0};  // In phases.
  std::vector<double> ended_;                // When profiling: the start, then the end of each phase.
  Index shared_ = 0;
  Index scratch_ = 0;
  Buffer memory_;
  std::vector<std::atomic<std::uint32_t>> taken_;  // [thread][phase]: the tasks taken from that share.
  alignas(64) std::atomic<Index> finished_ = 0;
};

}  // namespace

std::unique_ptr<Executable> make_thread_team(const Device& device, int threads, std::vector<Wave> waves) {
  return std::make_unique<ThreadTeam>(device, threads, std::move(waves));
}

}  // namespace shohin
