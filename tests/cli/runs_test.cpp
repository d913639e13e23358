// Runs that are stopped, killed or go wrong, and the folders that they leave.
#include "cli/process.h"

namespace shohin::test {
namespace {

namespace fs = std::filesystem;

const std::string kTrain = "train colours --model resnet9:0.05 --batch 8 --ema 0.9 --threads 1 --epochs ";

bool is_saving(const fs::path& folder) {
  std::error_code error;
  return std::ranges::any_of(fs::directory_iterator(folder, error), [](const fs::path& file) {
    return file.extension() == ".partial" && file.filename().string().starts_with("checkpoint");
  });
}

TEST_CASE("a run that is killed again and again, during its checkpoints too, ends with the bits of an unbroken one") {
  const Shell shell;
  const Json unbroken = shell.json(kTrain + "60 --out whole");
  const auto is_saving_broken = [&] { return is_saving(shell / "broken"); };
  Process(shell, kTrain + "60 --out broken").runs_until(is_saving_broken);
  Random random(0, "moments");
  int kills = 0;
  for (; kills < 10; ++kills) {
    Process process(shell, "train --resume broken");
    // It clears away what the last one left, and then saves.
    if (!process.runs_until(std::not_fn(is_saving_broken)) || !process.runs_until(is_saving_broken)) break;
    if (kills % 2 == 1) std::this_thread::sleep_for(std::chrono::microseconds(random.integer(0, 10'000)));
  }
  CHECK(kills > 1);
  CHECK(shell.json("train --resume broken")["metrics"] == unbroken["metrics"]);
  CHECK(shell.read("broken/model.safetensors") == shell.read("whole/model.safetensors"));
  CHECK(std::ranges::count(shell.read("broken/metrics.csv"), '\n') == 61);
  CHECK(std::ranges::distance(fs::directory_iterator(shell / "broken")) == 7);
}

TEST_CASE("Ctrl-C and SIGTERM save and exit, and a full disk loses nothing") {
  const Shell shell;
  std::string arguments = kTrain + "1000000 --out run";
  std::string metrics;
  for (const int signal : {SIGINT, SIGTERM}) {
    Process process(shell, std::exchange(arguments, "train --resume run"));
    REQUIRE(process.runs_until(
        [&] { return fs::exists(shell / "run/model.safetensors") && shell.read("run/metrics.csv") != metrics; }));
    shell.check_bad_call("train --resume run", "still going");
    CHECK(WTERMSIG(process.stop(signal)) == signal);
    CHECK(shell.holds("log", "shohin train --resume run"));
    CHECK(shell.read("run/metrics.csv").starts_with(metrics));
    CHECK(shell.holds("run/report.html", "stopped after"));
    metrics = shell.read("run/metrics.csv");
  }

  const auto saved = [&] { return shell.read("run/checkpoint.safetensors") + shell.read("run/model.safetensors"); };
  const std::string before = saved();
  CHECK(WEXITSTATUS(Process(shell, arguments, "ulimit -f 40;").stop(0)) == 2);
  CHECK(shell.holds("log", "what was saved before is whole"));
  CHECK(saved() == before);
  CHECK(shell.run("eval run colours") == 0);
}

TEST_CASE("a run is resumed only as what it was") {
  const Shell shell;
  const Json trained = shell.json(kTrain + "2 --out run");
  fs::copy(shell / "colours", shell / "moved", fs::copy_options::recursive);
  CHECK(shell.json("train moved --resume run") == trained);
  shell.check_bad_call("train --resume run --epochs 3", "leave out --epochs");
  shell.check_bad_call("train --resume colours", "holds no run");
  write_colour_classes(shell, "colours/", 22);
  shell.check_bad_call("train --resume run", "have changed");
  std::string damaged = shell.read("run/checkpoint.safetensors");
  damaged.back() ^= 1;
  shell.write("run/checkpoint.safetensors", damaged);
  shell.check_bad_call("train moved --resume run", "checksum");
  fs::remove(shell / "run/checkpoint.safetensors");
  shell.check_bad_call("train moved --resume run", "give it as --model");
}

TEST_CASE("a run that diverges says why, and keeps its last good checkpoint") {
  const Shell shell;
  CHECK(
      shell.run("train colours --model resnet9:0.05 --epochs 400 --batch 16 --optimizer sgd --weight-decay 100 --lr 10 "
                "--warmup 0.9 --out run") == 1);
  CHECK(shell.holds("stderr", "lower"));
  CHECK(shell.holds("stderr", "keeps the last good checkpoint"));
  CHECK(shell.run("eval run colours") == 0);
}

TEST_CASE("a class's name stays text in the report and in every CSV") {
  const Shell shell;
  fs::rename(shell / "colours/red", shell / "colours/<script>");
  fs::rename(shell / "colours/blue", shell / "colours/=1+1");
  shell.json(kTrain + "1 --lr 1e-9 --out run");
  CHECK(shell.holds("run/report.html", "&#60;script&#62;"));
  CHECK_FALSE(shell.holds("run/report.html", "<script"));
  CHECK(shell.holds("run/splits.csv", ",test,'=1+1\n"));
  CHECK_FALSE(shell.holds("run/splits.csv", ",=1+1"));
}

TEST_CASE("compare sets runs, files and zoo names side by side") {
  const Shell shell;
  const Json trained = shell.json(kTrain + "2 --out run");
  const Json models = shell.json("compare run mobilenet:0.25")["models"];
  CHECK(models[0]["metrics"] == trained["metrics"]);
  CHECK(models[0]["file_bytes"] == shell.read("run/model.safetensors").size());
  CHECK(models[1]["params"] == 215'642);
  CHECK(models[1]["median_ms"] > 0);
  CHECK(shell.run("compare run run/model.safetensors --data colours --split all") == 0);
  CHECK(shell.holds("stdout", "40 of all"));
  shell.check_bad_call("compare run --split val", "needs --data");
}

}  // namespace
}  // namespace shohin::test
