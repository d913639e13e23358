#include "shohin/cli/interrupts.h"

#include <atomic>
#include <csignal>
#include <cstdlib>

namespace shohin::cli {
namespace {

std::atomic<int> received = 0;

void note(int signal) { received = signal; }

}  // namespace

void catch_interrupts() {
  std::signal(SIGINT, note);
  std::signal(SIGTERM, note);
  if (std::signal(SIGHUP, note) == SIG_IGN) std::signal(SIGHUP, SIG_IGN);  // As under nohup.
  // Ctrl-C also ends a `tee` that reads the progress, and a file may pass a limit on its size. Both should be errors.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

bool was_interrupted() { return received != 0; }

void end_by_interrupt() {
  std::signal(received, SIG_DFL);
  std::raise(received);
  std::_Exit(EXIT_FAILURE);  // The first process of a container cannot be ended that way.
}

}  // namespace shohin::cli
