// Fibers start with makecontext, and switch with _longjmp, because swapcontext makes a system call each time. A
// fortified _longjmp would refuse to change stacks.
#undef _FORTIFY_SOURCE
#include "threads.h"

#include <sanitizer/common_interface_defs.h>
#include <ucontext.h>

#include <algorithm>
#include <csetjmp>
#include <memory>
#include <span>
#include <stdexcept>
#include <utility>

namespace emulator {
namespace {

constexpr std::size_t kStackBytes = std::size_t{128} << 10;
constexpr std::size_t kMaxThreads = 1024;
constexpr std::size_t kGuardBytes = 1024;
constexpr std::byte kPoison{0xff};  // Four of them are a NaN.

struct Context {
  std::jmp_buf registers;
  const void* stack = nullptr;
  std::size_t stack_bytes = 0;
};

enum class State : std::uint8_t { ready, at_warp, at_block, finished };

struct Fiber : Context {
  std::unique_ptr<std::byte[]> memory;
  State state = State::finished;
  unsigned exchanges = 0;
};

struct Scheduler {
  Context host;
  std::array<Fiber, kMaxThreads> fibers;
  /// A lane may make its next offer while others still read the last.
  std::array<std::array<Offer, kMaxThreads>, 2> offers;
  std::vector<std::byte> shared;
  const KernelCall* call = nullptr;
  const char* fault = nullptr;
} scheduler;

// AddressSanitizer must be told when the stack changes.
#ifdef __SANITIZE_ADDRESS__
void leave_for(const Context& to) { __sanitizer_start_switch_fiber(nullptr, to.stack, to.stack_bytes); }
void arrive(Context& from) { __sanitizer_finish_switch_fiber(nullptr, &from.stack, &from.stack_bytes); }
#else
void leave_for(const Context& /*to*/) {}
void arrive(Context& /*from*/) {}
#endif

[[gnu::noinline]] void switch_between(Context& from, Context& to) {
  if (_setjmp(from.registers) == 0) {
    leave_for(to);
    _longjmp(to.registers, 1);
  }
  arrive(to);
}

void pause_as(State state) {
  Fiber& fiber = scheduler.fibers[threadIdx.x];
  fiber.state = state;
  switch_between(fiber, scheduler.host);
}

[[noreturn]] void serve() {
  arrive(scheduler.host);
  for (;;) {
    pause_as(State::finished);
    scheduler.call->kernel(scheduler.call->arguments.data());
  }
}

[[gnu::noinline]] void start(Fiber& fiber) {
  fiber.memory = std::make_unique_for_overwrite<std::byte[]>(kStackBytes);
  fiber.stack = fiber.memory.get();
  fiber.stack_bytes = kStackBytes;
  ucontext_t context;
  getcontext(&context);
  context.uc_stack = {.ss_sp = fiber.memory.get(), .ss_size = kStackBytes};
  makecontext(&context, serve, 0);
  if (_setjmp(scheduler.host.registers) == 0) {
    leave_for(fiber);
    setcontext(&context);
  }
  arrive(fiber);
}

[[noreturn]] void fail(const char* what) {
  for (Fiber& fiber : scheduler.fibers) fiber.memory.reset();  // Some are in the middle of a kernel.
  throw std::logic_error(what);
}

/// Runs a warp as far as it can go alone. Running ahead of the others is what shows a missing barrier.
void run_warp(unsigned warp, const std::vector<unsigned>& lanes) {
  for (;;) {
    unsigned waiting = 0;
    for (const unsigned lane : lanes) {
      threadIdx.x = warp * kWarp + lane;
      Fiber& fiber = scheduler.fibers[threadIdx.x];
      if (fiber.state != State::finished) switch_between(scheduler.host, fiber);
      if (scheduler.fault) fail(std::exchange(scheduler.fault, nullptr));
      waiting += fiber.state == State::at_warp ? 1 : 0;
    }
    if (waiting == 0) return;
    if (waiting < kWarp) fail("only some lanes of a warp came to a shuffle");
  }
}

void run_block(Order order) {
  const std::span fibers(scheduler.fibers.data(), blockDim.x);
  for (threadIdx.x = 0; threadIdx.x < blockDim.x; ++threadIdx.x) {
    Fiber& fiber = fibers[threadIdx.x];
    if (!fiber.memory) start(fiber);
    fiber.state = State::ready;
    fiber.exchanges = 0;
  }
  scheduler.shared.assign(scheduler.call->shared_bytes + kGuardBytes, kPoison);
  const std::vector<unsigned> lanes = arranged(kWarp, order);
  for (;;) {
    for (const unsigned warp : arranged(blockDim.x / kWarp, order)) run_warp(warp, lanes);
    const auto waiting = std::ranges::count(fibers, State::at_block, &Fiber::state);
    if (waiting == 0) break;
    if (waiting < std::ssize(fibers)) fail("only some threads of a block came to a barrier");
  }
  if (std::cmp_less(std::ranges::count(std::span(scheduler.shared).last(kGuardBytes), kPoison), kGuardBytes))
    fail("a block wrote past its shared memory");
}

}  // namespace

std::vector<unsigned> arranged(unsigned count, Order order) {
  static std::minstd_rand random;  // NOLINT(bugprone-random-generator-seed): a failure must repeat.
  std::vector<unsigned> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  if (order == Order::reverse) std::ranges::reverse(numbers);
  if (order == Order::shuffled) std::ranges::shuffle(numbers, random);
  return numbers;
}

void run(const KernelCall& call, Order order) {
  scheduler.call = &call;
  gridDim = call.grid;
  blockDim = call.block;
  for (const unsigned block : arranged(call.grid.x * call.grid.y, order)) {
    blockIdx = {block % call.grid.x, block / call.grid.x, 0};
    run_block(order);
  }
}

void* shared_memory() { return scheduler.shared.data(); }

void wait_for_block() { pause_as(State::at_block); }

void fault(const char* what) {
  scheduler.fault = what;
  pause_as(State::finished);
}

const Offer* exchange(const Offer& offer) {
  const unsigned thread = threadIdx.x;
  auto& offers = scheduler.offers[scheduler.fibers[thread].exchanges++ % 2];
  offers[thread] = offer;
  pause_as(State::at_warp);
  return &offers[thread - thread % kWarp];
}

}  // namespace emulator
