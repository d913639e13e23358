// What the commands refuse: overwriting, and input past a limit.
#include "cli/shell.h"

namespace shohin::test {
namespace {

std::string repeated(std::string_view text, int times) {
  std::string all;
  for (int i = 0; i < times; ++i) all += text;
  return all;
}

TEST_CASE("no command writes over a file") {
  const Shell shell;
  shell.write("kept.safetensors", "precious");
  shell.check_bad_call("export resnet9:0.05 --out kept.safetensors", "never overwrites");
  shell.check_bad_call("run resnet9:0.05 --inputs kept.safetensors --outputs kept.safetensors", "never overwrites");
  shell.check_bad_call("profile --out kept.safetensors", "never overwrites");
  CHECK(shell.read("kept.safetensors") == "precious");
  shell.check_bad_call("train colours --out= --seed=3", "--out= has no value");
}

TEST_CASE("deep nesting is refused with its limit") {
  const Shell shell;
  shell.write("deep.toml", repeated("a.", 400'000) + "a = 1");
  shell.check_bad_call("train colours --config deep.toml", "more than 4096 dots");
  shell.write("data.yaml", "names: [cat]\ntrain: " + repeated("a/", 5000));
  shell.check_bad_call("check data.yaml", "more than 64 folders");
}

#ifndef SHOHIN_SANITIZED  // A sanitizer needs terabytes of addresses.
TEST_CASE("a batch that does not fit in memory is refused with one that does") {
  Shell shell;
  shell.launcher = "ulimit -v 1000000; OMP_NUM_THREADS=1";
  const std::string train = "train builtin:digits --model resnet9:0.05 --size 160 --epochs 1 --limit 1024 --batch ";
  shell.check_bad_call(train + "1024 --out refused", "is available; use --batch");
  const std::string error = shell.read("stderr");
  const int advised = std::stoi(error.substr(error.rfind("--batch") + 7));
  CHECK(advised >= 64);
  CHECK(shell.run(train + std::to_string(advised) + " --out refused") == 0);
}
#endif

}  // namespace
}  // namespace shohin::test
