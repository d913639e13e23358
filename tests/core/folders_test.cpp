#include <fstream>
#include <map>
#include <set>

#include "support/checks.h"

namespace shohin::test {
namespace {

namespace fs = std::filesystem;

// As in docs/architecture.md.
const std::map<std::string, std::set<std::string>> kMayInclude{
    {"core", {}},
    {"kernels", {}},
    {"devices", {"core", "kernels"}},
    {"ops", {"core", "kernels"}},
    {"model", {"core", "ops", "devices"}},
    {"nn", {"core", "ops", "model"}},
    {"optim", {"core", "ops"}},
    {"report", {"core", "model"}},
    {"datasets", {"core", "ops", "model", "report"}},
    {"train", {"core", "devices", "ops", "model", "nn", "optim", "report", "datasets"}},
    {"nas", {"core", "devices", "ops", "model", "nn", "optim", "report", "datasets", "train"}},
    {"runtime", {"core", "model"}},
    {"python", {"core", "model", "datasets", "train", "runtime"}},
    {"cli", {"core", "devices", "ops", "model", "nn", "optim", "report", "datasets", "train", "nas"}}};

std::vector<std::string> folders_included_by(const fs::path& file) {
  const std::string prefix = "#include \"shohin/";
  std::vector<std::string> folders;
  std::ifstream in(file);
  for (std::string line; std::getline(in, line);) {
    if (line.starts_with(prefix))
      folders.push_back(line.substr(prefix.size(), line.find('/', prefix.size()) - prefix.size()));
  }
  return folders;
}

TEST_CASE("each folder includes only the folders that it may") {
  int includes = 0;
  for (const auto& top : fs::directory_iterator(SHOHIN_SOURCE_DIR "/src/shohin")) {
    if (!top.is_directory()) continue;
    const std::string folder = top.path().filename();
    REQUIRE_MESSAGE(kMayInclude.contains(folder), folder);
    for (const auto& file : fs::recursive_directory_iterator(top)) {
      for (const std::string& other : folders_included_by(file)) {
        CHECK_MESSAGE((other == folder || kMayInclude.at(folder).contains(other)), file.path().string(), " includes ",
                      other);
        ++includes;
      }
    }
  }
  CHECK(includes > 100);
}

}  // namespace
}  // namespace shohin::test
