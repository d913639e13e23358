// Files that earlier versions wrote keep opening, whole. tests/stored has a folder for each format version.
#include "cli/shell.h"

namespace shohin::test {
namespace {

namespace fs = std::filesystem;

TEST_CASE("stored models give the answers that they gave when they were written, and a stored run resumes") {
  const fs::path source = SHOHIN_SOURCE_DIR;
  int versions = 0;
  for (const fs::path& version : fs::directory_iterator(source / "tests/stored")) {
    if (!fs::is_directory(version)) continue;
    INFO(version);
    ++versions;
    const Shell shell;
    fs::copy(version, shell.path(), fs::copy_options::recursive);
    fs::copy(source / "examples/digits/seven.png", shell.path());
    const Json expected = Json::parse(shell.read("expected.json"));
    for (const auto& [model, answer] : expected["seven"].items()) {
      const Json given = shell.json("predict " + model + " seven.png")["results"][0]["outputs"]["class"];
      CHECK(given["label"] == answer["label"]);
      CHECK(given["score"].get<double>() == doctest::Approx(answer["score"].get<double>()).epsilon(1e-3));
    }

    const std::string earlier = shell.read("run/metrics.csv");
    const double accuracy = shell.json("train --resume run")["metrics"]["class"]["accuracy"];
    CHECK(accuracy == doctest::Approx(expected["resumed_accuracy"].get<double>()).epsilon(0.01));
    CHECK(shell.read("run/metrics.csv").starts_with(earlier));
  }
  CHECK(versions > 0);
}

}  // namespace
}  // namespace shohin::test
