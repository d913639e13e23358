// The command line, as a user meets it.
#pragma once

#include <sys/wait.h>

#include "shohin/model/file.h"
#include "shohin/model/json.h"
#include "support/images.h"

namespace shohin::test {

/// Runs the program in a scratch folder that holds a dataset, "colours".
class Shell : public ScratchFolder {
 public:
  Shell() { write_colour_classes(*this, "colours/", 20); }

  std::string launcher;  // Goes before the program.

  int run(const std::string& arguments) const {
    // NOLINTNEXTLINE(bugprone-command-processor): the tests type what a user would.
    const int status = std::system(
        fmt::format("cd '{}' && {} '{}' {} >stdout 2>stderr", path().string(), launcher, SHOHIN_PROGRAM, arguments)
            .c_str());
    return WEXITSTATUS(status);
  }

  std::string read(const std::string& name) const { return std::string(as_text(read_file(*this / name, 1 << 26))); }
  bool holds(const std::string& name, const std::string& words) const {
    return read(name).find(words) != std::string::npos;
  }

  Json json(const std::string& arguments) const {
    const int status = run(arguments + " --json");
    REQUIRE_MESSAGE(status == 0, read("stderr"));
    return Json::parse(read("stdout"));
  }

  void check_bad_call(const std::string& arguments, const std::string& words) const {
    INFO(arguments);
    CHECK(run(arguments) == 2);
    CHECK_MESSAGE(holds("stderr", words), read("stderr"));
    CHECK(read("stdout").empty());
  }
};

}  // namespace shohin::test
