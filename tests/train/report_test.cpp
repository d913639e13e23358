#include <cmath>

#include "shohin/report/chart.h"
#include "shohin/report/csv.h"
#include "shohin/report/page.h"
#include "support/checks.h"

namespace shohin::test {
namespace {

using Cells = std::vector<std::string>;

TEST_CASE("a CSV cell is never a formula, and numbers stay numbers") {
  CHECK(csv_row(Cells{"=1+1", " +A1", "-2+3", "@x", "\t=1", "-inf"}) == "'=1+1,' +A1,'-2+3,'@x,\"'\t=1\",'-inf\n");
  CHECK(csv_row(Cells{"-2.5e-3", "a-b", "", "x;=1", "say \"a,b\""}) == "-2.5e-3,a-b,,\"x;=1\",\"say \"\"a,b\"\"\"\n");
}

TEST_CASE("text stays text in every part of a page") {
  const std::string name = "<script>\"{}&";
  Html body = section(name, name, table({{name}, {name}}));
  body += facts({{name, name}});
  body += matrix({name}, {{1}});
  body += figure({{{1, 1}, 1, {0}}}, name);
  body += draw({name, name, {{name, {{0, 1}}}}});
  const std::string text = page(name, body);
  CHECK(text.find("<script") == std::string::npos);
  CHECK(text.find("<h1>&#60;script&#62;&#34;{}&#38;</h1>") != std::string::npos);
}

TEST_CASE("a chart spans its values in round steps, and leaves out what is no number") {
  const std::string svg = draw({"", "", {{"", {{0, 0.1}, {5, NAN}, {10, 0.9}}}}}).markup();
  CHECK(svg.find("M52.0 181.0h0L326.0 45.0h0\"") != std::string::npos);
  CHECK(svg.find(">0.2<") != std::string::npos);
  CHECK(draw({"", "", {{"", {{4, 0.5}}}}}).markup().find(">1<") != std::string::npos);
}

}  // namespace
}  // namespace shohin::test
