#include "shell.h"

namespace shohin::test {
namespace {

TEST_CASE("check gives the format, splits, tasks and problems, and fails on an error") {
  const Shell shell;
  const Json clean = shell.json("check colours");
  CHECK(clean["format"] == "class folders");
  CHECK(clean["splits"] == Json{{"train", 28}, {"val", 4}, {"test", 8}});
  CHECK(clean["tasks"][0]["classes"] == Json{"blue", "red"});
  CHECK(clean["problems"] == Json::array());
  shell.check_bad_call("check colours --out colours/checked", "inside the dataset");

  shell.write("colours/labels.csv", "image,kilos\nred/0.png,1.5\nred/1.png,heavy\nred/2.png,2.5\n");
  CHECK(shell.run("check colours/labels.csv --json") == 2);
  const Json problem = Json::parse(shell.read("stdout"))["problems"].at(0);
  CHECK(problem["file"] == "colours/labels.csv");
  CHECK(problem["line"] == 3);
  CHECK(problem["severity"] == "error");
}

TEST_CASE("names stay text in all that check writes") {
  const Shell shell;
  write_colour_classes(shell, "=1+1/", 2);
  shell.write("=1+1/<script>/a.png", png_of(tinted_noise({4, 4}, 0, 1)));
  shell.write("=1+1/<script>/<b>\x1b.png", "damaged");
  CHECK(shell.run("check =1+1 --out checked") == 2);
  CHECK(shell.holds("checked/report.html", "&#60;script&#62;"));
  CHECK(shell.holds("checked/report.html", "<img"));
  CHECK_FALSE(shell.holds("checked/report.html", "<script"));
  CHECK(shell.holds("checked/problems.csv", "error,'=1+1/<script>/"));
  CHECK(shell.holds("stdout", "<b>\\x1b.png"));
}

}  // namespace
}  // namespace shohin::test
