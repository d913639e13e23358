#include "cli/shell.h"

namespace shohin::test {
namespace {

TEST_CASE("train, eval, predict and info agree on a model") {
  const Shell shell;
  const Json trained = shell.json("train colours --epochs 30");
  CHECK(shell.holds("stderr", "28 train, 4 val, 8 test"));
  CHECK(shell.holds("stderr", "resnet9:"));
  CHECK(trained["model"] == "runs/1/model.safetensors");
  CHECK(trained["split"] == "test");
  CHECK(trained["metrics"]["class"]["accuracy"] == 1.0);
  CHECK(trained["metrics"]["class"]["recall"]["red"] == 1.0);
  CHECK(std::ranges::count(shell.read("runs/1/metrics.csv"), '\n') == 31);
  CHECK(shell.json("eval runs/1 colours") == trained);
  CHECK(shell.json("eval runs/1 colours --split all")["images"] == 40);

  shell.write("new/big.jpg", jpeg_of(tinted_noise({100, 37}, 0, 1)));
  const Json results = shell.json("predict runs/1/model.safetensors new colours/blue/3.png")["results"];
  REQUIRE(results.size() == 2);
  CHECK(results[0]["image"] == "new/big.jpg");
  CHECK(results[0]["outputs"]["class"]["label"] == "red");
  CHECK(results[1]["outputs"]["class"]["label"] == "blue");
  CHECK(results[1]["outputs"]["class"]["score"] > 0.5);
  CHECK(shell.json("info runs/1")["input"] == Json{1, 3, 12, 12});

  // With one class missing, a match by position would call every red image blue.
  shell.write("reds/test/red/a.png", png_of(tinted_noise({12, 12}, 0, 2)));
  CHECK(shell.json("eval runs/1 reds")["metrics"]["class"]["accuracy"] == 1.0);
  shell.check_bad_call("eval runs/1 builtin:digits", "is not among the model's 2 classes");
  shell.check_bad_call("predict runs/1 colours/red/1.png missing.png", "missing.png");
  CHECK(shell.json("train colours --model runs/1 --epochs 1 --lr 1e-6")["metrics"] == trained["metrics"]);
}

TEST_CASE("a run's settings repeat it bit for bit, and the command line wins over them") {
  const Shell shell;
  shell.json(
      "train colours --model snas:2@0-1-0 --epochs 2 --limit 16 --seed 5 --optimizer sgd --clip 1 --ema 0.5 --augment "
      "flip,shift:2 --out a");
  shell.json("train --config a/settings.toml --out b");
  CHECK(shell.read("a/model.safetensors") == shell.read("b/model.safetensors"));
  shell.json("train --config a/settings.toml --seed 6 --out c");
  CHECK(shell.read("a/model.safetensors") != shell.read("c/model.safetensors"));
}

TEST_CASE("a settings file is read as people write it") {
  const Shell shell;
  std::filesystem::rename(shell / "colours", shell / "set #2");
  shell.write("my.toml",
              "\xef\xbb\xbf[train]\r\ndata = 'set #2'\r\nEpochs = 1\r\nweight_decay = 0.25\r\nsize = [16, "
              "8]\r\naugment = ['flip', 'shift:2']\r\n");
  shell.json("train --config my.toml --out a");
  for (const char* line : {"epochs = 1", "weight-decay = 0.25", "size = \"16x8\"", "augment = \"flip,shift:2\""})
    CHECK(shell.holds("a/settings.toml", line));
  shell.json("train --config a/settings.toml --time 0.2s --out b");
  CHECK_FALSE(shell.holds("b/settings.toml", "epochs"));
}

TEST_CASE("eval makes the cut that training made") {
  const Shell shell;
  shell.json("train colours --epochs 1 --val-fraction 0 --out all");
  shell.check_bad_call("eval all colours --split val", "no val split");
  shell.json("train colours --epochs 1 --val-fraction 0.3 --out some");
  CHECK(shell.json("eval some colours --split val")["images"] == 12);
}

TEST_CASE("a run that diverges fails, and saves no model") {
  const Shell shell;
  CHECK(shell.run("train colours --epochs 2 --optimizer sgd --lr 1e6 --val-fraction 0 --out run") == 1);
  CHECK(shell.holds("stderr", "lower"));
  CHECK_FALSE(std::filesystem::exists(shell / "run/model.safetensors"));
}

TEST_CASE("a run that cannot start can be tried again in the same folder") {
  const Shell shell;
  shell.check_bad_call("train colours --model resnet18:0.1 --batch 1 --out run", "larger batch");
  CHECK(shell.run("train colours --epochs 1 --out run") == 0);
}

TEST_CASE("a time limit ends the run") {
  const Shell shell;
  shell.json("train colours --time 1s --out run");
  CHECK(shell.holds("run/settings.toml", "time = \"1s\""));
  CHECK(shell.holds("stderr", "100%"));
}

TEST_CASE("a run never overwrites another, nor writes into its data") {
  const Shell shell;
  for (const char* expected : {"runs/1/model.safetensors", "runs/2/model.safetensors"})
    CHECK(shell.json("train colours --epochs 1")["model"] == expected);
  shell.check_bad_call("train colours --out runs/1", "never overwrites");
  shell.check_bad_call("train colours --out colours/run", "inside the dataset");
}

TEST_CASE("info and bench give their documented keys") {
  const Shell shell;
  const Json info = shell.json("info mobilenet:0.25 --size 64");
  CHECK(info["params"] == 215'642);
  CHECK(info["macs"] == 3'331'072);
  CHECK(info["nonzero_params"] == 215'642);
  CHECK(info["nonzero_macs"] == 3'331'072);
  CHECK(info["layers"].size() == 55);
  for (const char* mode : {"", "--train --batch 2 --layers"}) {
    const Json bench = shell.json(fmt::format("bench mobilenet-dense:0.1 --size 32x64 --steps 3 {}", mode));
    CHECK(bench["median_ms"] > 0);
    CHECK(bench["p99_ms"] >= bench["median_ms"]);
    CHECK(bench["peak_rss_mb"] > 1);
    CHECK(bench["input"][2] == 64);
  }
}

TEST_CASE("bench says where its energy figures come from, and none is zero") {
  const Shell shell;
  const std::string bench = "bench resnet9:0.05 --steps 1 --energy --energy-window 0.02s";
  for (const std::string watts : {"", " --watts 4"}) {
    const Json energy = shell.json(bench + watts)["energy"];
    CHECK_FALSE(energy["source"].get<std::string>().empty());
    if (energy["basis"] == "unavailable") {
      CHECK((energy["joules_per_image"].is_null() && energy["watts"].is_null() && energy["idle_watts"].is_null()));
    } else {
      CHECK(energy["joules_per_image"]["mean"] > 0);
    }
    if (energy["basis"] == "estimated") CHECK(energy["watts"]["mean"].get<double>() == doctest::Approx(4));
  }
  shell.check_bad_call(bench + " --watts 0", "--watts");
}

TEST_CASE("without a GPU, asking for one is an error, and a GPU's settings can be run on the CPU") {
  const Shell shell;
  setenv("CUDA_VISIBLE_DEVICES", "", 1);
  shell.write("gpu.toml", "device = \"cuda\"\nprecision = \"tf32\"\n");
  shell.check_bad_call("info resnet9:0.1 --config gpu.toml", "use cpu");
  CHECK(shell.run("info resnet9:0.1 --config gpu.toml --device cpu") == 0);
}

TEST_CASE("a wrong call or a bad file exits with 2, names the cause, and leaves no run folder") {
  const Shell shell;
  shell.write("typo.toml", "epoch = 3\n");
  for (const auto& [arguments, words] : std::vector<std::pair<std::string, std::string>>{
           {"", "Usage"},
           {"fly", "no command 'fly'"},
           {"train", "data is required"},
           {"train nowhere", "nowhere: No such file"},
           {"train colours --epocs 3", "--epocs"},
           {"train colours --epochs three", "--epochs: 'three'"},
           {"train colours --epochs 3 --time 1m", "not both"},
           {"train colours --time 10", "90s, 10m or 1.5h"},
           {"train colours --lr 0,01", "--lr: '0,01'"},
           {"train colours --batch 64", "the 28 training images"},
           {"train colours --size 4 --model resnet9", "cannot take images of 4x4"},
           {"train colours --optimizer lion", "sgd, adam, adamw"},
           {"train colours --model vgg", "snas:C@K-L-M"},
           {"train colours --model mobilenet-dense", "gives maps"},
           {"train colours --mean 0.5,0.5", "one mean and one std each"},
           {"train colours --device cuda --isa " + cpu_isas()[0], "no effect"},
           {"train colours --precision tf32", "needs --device cuda"},
           {"train colours --config typo.toml", "typo.toml:1: `shohin train` has no option 'epoch'"},
           {"train colours --limit 29", "the 28 training images"},
           {"train colours --augment shift:12", "would leave nothing"},
           {"train colours --mean 127", "from 0 to 1"},
           {"train colours/red", "no dataset found"},
           {"eval resnet9 colours", "untrained"},
           {"predict colours colours", "not a run folder"},
           {"info typo.toml", "not a safetensors file"},
           {"bench resnet9 --size 8192 --batch 4096", "smaller batch"}}) {
    shell.check_bad_call(arguments, words);
  }
  write_colour_classes(shell, "split/train/", 2);
  write_colour_classes(shell, "split/val/", 1);
  shell.check_bad_call("train split --val-fraction 0.5", "its own val split");
  std::filesystem::rename(shell / "split/train/red", shell / "split/train/caf\xe9");
  shell.check_bad_call("train split", "not UTF-8");
  shell.write("colours/red/broken.png", "not an image");
  shell.check_bad_call("train colours", "broken.png");
  CHECK_FALSE(std::filesystem::exists(shell / "runs"));
}

TEST_CASE("every command's help shows an example") {
  const Shell shell;
  for (const std::string command : {"train", "eval", "predict", "compare", "info", "bench", "export", "run"}) {
    CHECK(shell.run(command + " --help") == 0);
    CHECK(shell.holds("stdout", "Examples:\n  shohin " + command));
  }
}

TEST_CASE("a class name cannot steer the terminal") {
  const Shell shell;
  std::filesystem::rename(shell / "colours/red", shell / "colours/\033[2J{}");
  CHECK(shell.run("train colours --epochs 1") == 0);
  CHECK(shell.holds("stdout", "\\x1b[2J{}"));
}

}  // namespace
}  // namespace shohin::test
