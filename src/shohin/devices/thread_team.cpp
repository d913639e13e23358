#include "shohin/devices/thread_team.h"

#include <hwy/cache_control.h>
#include <omp.h>

#include <algorithm>
#include <atomic>
#include <thread>

#include "shohin/devices/team_choice.h"
#include "shohin/kernels/cpu/job.h"

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace shohin {
namespace {

using namespace kernels::cpu;  // NOLINT(google-build-using-namespace)

using kernels::round_up;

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
  ThreadTeam(const Device& device, int threads, std::vector<Wave> waves)
      : threads_(threads), waves_(std::move(waves)), members_(threads), choice_(threads) {
    for (const Wave& wave : waves_) list_tasks(wave);

    memory_ = device.allocate(temporary_bytes());
  }

  std::size_t temporary_bytes() const override { return (shared_ + threads_ * scratch_) * sizeof(float); }

  void run(std::span<double> seconds) override {
    for (Member& member : members_) {
      member.taken.store(0, std::memory_order_relaxed);
      member.finished.store(0, std::memory_order_relaxed);
    }
    const double start = omp_get_wtime();
    ended_.assign(seconds.empty() ? 0 : totals_.size() + 1, start);
    double working = 0;
    if (threads_ == 1 || choice_.alone()) {
      work_alone();
    } else {
#pragma omp parallel num_threads(threads_)
      {
        const double joined = omp_get_wtime();
        work(omp_get_thread_num());
        if (omp_get_thread_num() == 0) working = omp_get_wtime() - joined;
      }
    }
    choice_.record(omp_get_wtime() - start, working);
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

  /// A thread's share of every phase. Each counter has cache lines of its own, which stay with that thread while
  /// nobody needs to help it: on a large processor one trip of a line takes as long as a small layer.
  struct Member {
    std::vector<Task> tasks;
    std::vector<std::size_t> ends;                    // Of each phase, in `tasks`.
    alignas(128) std::atomic<std::size_t> taken = 0;  // From `tasks`, by anybody.
    alignas(128) std::atomic<Index> finished = 0;     // By this thread, from anybody's.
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
      totals_.push_back((totals_.empty() ? 0 : totals_.back()) + std::ssize(phase));
      // Shares go from the back, so that a lone task is the first thread's.
      for (int share = threads_; Member& member : members_) {
        const Range own = piece(std::ssize(phase), threads_, --share);
        member.tasks.insert(member.tasks.end(), phase.begin() + own.first, phase.begin() + own.last);
        member.ends.push_back(member.tasks.size());
      }
    }
    wave_starts_.push_back(totals_.size());
  }

  void work_alone() {
    const FlushDenormals flush;
    for (std::size_t phase = 0; phase < totals_.size(); ++phase) {
      for (int owner = threads_; owner-- > 0;) run_share(0, owner, phase);
      if (!ended_.empty()) ended_[phase + 1] = omp_get_wtime();
    }
  }

  void work(int thread) {
    constexpr int kSpinsBeforeHelping = 64;     // A few microseconds, in which the others mostly finish.
    constexpr int kSpinsBeforeYielding = 1000;  // After that, the awaited thread may need this core.
    const FlushDenormals flush;
    bool helped = false;
    for (std::size_t phase = 0; phase < totals_.size(); ++phase) {
      run_share(thread, thread, phase);
      // A thread that needed help in the last phase may not be running at all.
      const int patience = std::exchange(helped, false) ? 0 : kSpinsBeforeHelping;
      for (int spins = 0; finished() < totals_[phase]; spins = std::min(spins + 1, kSpinsBeforeYielding)) {
        for (int i = 1; i < threads_ && spins == patience; ++i)
          helped |= run_share(thread, (thread + i) % threads_, phase);
        spins < kSpinsBeforeYielding ? hwy::Pause() : std::this_thread::yield();
      }
      if (thread == 0 && !ended_.empty()) ended_[phase + 1] = omp_get_wtime();
    }
  }

  /// Runs what is left of `owner`'s share of a phase, and returns whether there was any.
  bool run_share(int thread, int owner, std::size_t phase) {
    Member& from = members_[owner];
    auto* const shared = reinterpret_cast<float*>(memory_.get());
    Index done = 0;
    for (std::size_t next = from.taken.load(std::memory_order_relaxed); next < from.ends[phase];) {
      if (!from.taken.compare_exchange_weak(next, next + 1, std::memory_order_relaxed)) continue;
      const Task& task = from.tasks[next++];
      task.job->run(task.phase, task.index, {shared + task.shared, shared + shared_ + thread * scratch_});
      ++done;
    }
    std::atomic<Index>& finished = members_[thread].finished;
    if (done > 0) finished.store(finished.load(std::memory_order_relaxed) + done, std::memory_order_release);
    return done > 0;
  }

  Index finished() const {
    Index total = 0;
    for (const Member& member : members_) total += member.finished.load(std::memory_order_acquire);
    return total;
  }

  int threads_;
  std::vector<Wave> waves_;
  std::vector<Member> members_;
  std::vector<Index> totals_;                // Of the tasks up to the end of each phase.
  std::vector<std::size_t> wave_starts_{0};  // In phases.
  std::vector<double> ended_;                // When profiling: the start, then the end of each phase.
  TeamChoice choice_;
  Index shared_ = 0;
  Index scratch_ = 0;
  Buffer memory_;
};

}  // namespace

std::unique_ptr<Executable> make_thread_team(const Device& device, int threads, std::vector<Wave> waves) {
  return std::make_unique<ThreadTeam>(device, threads, std::move(waves));
}

}  // namespace shohin
