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

using kernels::cpu::Job;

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
    memory_ = device.allocate(temporary_bytes());
  }

  std::size_t temporary_bytes() const override { return (shared_ + threads_ * scratch_) * sizeof(float); }

  void run(std::span<double> seconds) override {
    next_ = 0;
    finished_ = 0;
    started_.assign(seconds.empty() ? 0 : tasks_.size(), 0.0);
#pragma omp parallel num_threads(threads_)
    work();
    const double end = omp_get_wtime();
    const auto time_at = [&](std::size_t task) { return task < tasks_.size() ? started_[task] : end; };
    for (std::size_t i = 0; i < seconds.size(); ++i) seconds[i] = time_at(wave_starts_[i + 1]) - time_at(wave_starts_[i]);
  }

 private:
  struct Task {
    const Job* job;
    Index shared;  // The offset of the job's shared memory.
    std::uint32_t after;  // The number of tasks that must have finished.
    std::uint32_t index;
    int phase;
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
        for (std::uint32_t i = 0; i < needs.tasks[phase]; ++i) phases[phase].push_back({job, shared, 0, i, phase});
      }
      shared += kernels::cpu::round_up(needs.shared, kernels::cpu::kCacheLine);
      // Whole pages, so that one core's prefetcher does not pull in another's lines.
      scratch_ = std::max(scratch_, kernels::cpu::round_up(needs.scratch, 1024) + 1024);
    }
    shared_ = std::max(shared_, shared);
    for (std::vector<Task>& phase : phases) {
      for (Task& task : phase) task.after = static_cast<std::uint32_t>(tasks_.size());
      tasks_.insert(tasks_.end(), phase.begin(), phase.end());
    }
    wave_starts_.push_back(tasks_.size());
  }

  void work() {
    const FlushDenormals flush;
    omp_set_num_threads(1);  // For BLAS, and only within this region.
    auto* const shared = reinterpret_cast<float*>(memory_.get());
    float* const scratch = shared + shared_ + omp_get_thread_num() * scratch_;
    for (std::uint32_t i = 0; (i = next_.fetch_add(1, std::memory_order_relaxed)) < tasks_.size();) {
      const Task& task = tasks_[i];
      wait_for(task.after);
      if (!started_.empty()) started_[i] = omp_get_wtime();
      task.job->run(task.phase, task.index, {shared + task.shared, scratch});
      finished_.fetch_add(1, std::memory_order_release);
    }
  }

  void wait_for(std::uint32_t count) const {
    constexpr int kSpins = 1000;  // Some tens of microseconds. After that, the awaited thread may need this core.
    for (int spins = 0; finished_.load(std::memory_order_acquire) < count; spins = std::min(spins + 1, kSpins)) {
      spins < kSpins ? hwy::Pause() : std::this_thread::yield();
    }
  }

  int threads_;
  std::vector<Wave> waves_;
  std::vector<Task> tasks_;
  std::vector<std::size_t> wave_starts_{0};
  std::vector<double> started_;
  Index shared_ = 0;
  Index scratch_ = 0;
  Buffer memory_;
  alignas(64) std::atomic<std::uint32_t> next_ = 0;
  alignas(64) std::atomic<std::uint32_t> finished_ = 0;
};

}  // namespace

std::unique_ptr<Executable> make_thread_team(const Device& device, int threads, std::vector<Wave> waves) {
  return std::make_unique<ThreadTeam>(device, threads, std::move(waves));
}

}  // namespace shohin
