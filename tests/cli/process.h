// A command that a test can stop.
#pragma once

#include <unistd.h>

#include <csignal>
#include <thread>

#include "cli/shell.h"

namespace shohin::test {

/// The program, running beside the test.
class Process {
 public:
  Process(const Shell& shell, const std::string& arguments, const std::string& before = "") {
    const std::string command = fmt::format("cd '{}'; {} exec {} '{}' {} >/dev/null 2>log", shell.path().string(),
                                            before, shell.launcher, SHOHIN_PROGRAM, arguments);
    id_ = fork();
    if (id_ == 0) _exit(execl("/bin/sh", "sh", "-c", command.c_str(), nullptr));
    REQUIRE(id_ > 0);
  }
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process() { stop(SIGKILL); }

  /// Returns false if it ends first.
  bool runs_until(const std::function<bool()>& condition) {
    while (!condition() && !has_ended(WNOHANG)) std::this_thread::sleep_for(std::chrono::microseconds(50));
    return !ended_;
  }

  pid_t id() const { return id_; }

  /// Sends a signal, or none for 0, and returns waitpid's status.
  int stop(int signal) {
    if (!ended_) kill(id_, signal);
    has_ended(0);
    return status_;
  }

 private:
  bool has_ended(int options) { return ended_ = ended_ || waitpid(id_, &status_, options) == id_; }

  pid_t id_;
  int status_ = 0;
  bool ended_ = false;
};

}  // namespace shohin::test
