// Tasks of every kind, from a dataset on disk through every command.
#include "cli/shell.h"
#include "shohin/datasets/image_file.h"

namespace shohin::test {
namespace {

constexpr ImageSize kSize{18, 14};
const std::string kRecipe = " --model resnet9:0.1 --epochs 25 --batch 16 --lr 0.01 --threads 1 --out run";

/// A red or a blue square on dark noise.
struct Scene {
  Index side;
  Image image{kSize, 3}, mask{kSize, 1}, depth{kSize, 1};

  explicit Scene(int number) : side(4 + number % 5) {
    Random random(number, "scene");
    const Index left = random.integer(0, kSize.width - side);
    const Index top = random.integer(0, kSize.height - side);
    for (Index y = 0; y < kSize.height; ++y) {
      for (Index x = 0; x < kSize.width; ++x) {
        const bool inside = x >= left && x < left + side && y >= top && y < top + side;
        for (int c = 0; c < 3; ++c)
          image.pixels.push_back(random.integer(0, 40) + (inside && c == number % 2 * 2 ? 200 : 0));
        mask.pixels.push_back(inside ? 1 : 0);
        depth.pixels.push_back(inside ? 50 : 200);
      }
    }
  }
};

void write_scenes(const Shell& shell, const std::function<void(int, const Scene&)>& write_labels) {
  for (int i = 0; i < 100; ++i) {
    const Scene scene(i);
    shell.write(fmt::format("scenes/images/{}.png", i), png_of(scene.image));
    write_labels(i, scene);
  }
}

void check_other_commands(const Shell& shell, const Json& metrics) {
  CHECK(shell.json("eval run scenes --threads 1 --data-memory 1KB")["metrics"] == metrics);
  CHECK(shell.json("train --resume run")["metrics"] == metrics);
  shell.json("export run --out model.onnx");
  const Json exported = shell.json("compare model.onnx --data scenes")["models"][0]["metrics"];
  for (const auto& [task, scores] : metrics.items()) {
    const char* metric = scores.contains("mae") ? "mae" : "accuracy";
    CHECK(exported[task][metric].get<double>() == doctest::Approx(scores[metric].get<double>()).epsilon(1e-3));
  }
  CHECK(shell.json("bench run --train --steps 1")["steps"] == 1);
  shell.json("train colours --model run --epochs 1 --out other");
  CHECK(shell.json("predict other colours/red/1.png")["results"][0]["outputs"].size() == 1);
}

TEST_CASE("every task of the generated sets is learnt, and scores the same when evaluated") {
  for (const auto& [data, recipe] : {std::pair{"builtin:digit-tasks", "--model resnet9:0.125 --epochs 6"},
                                     {"builtin:shapes", "--model mobilenet:0.25 --epochs 6 --batch 16"}}) {
    const Shell shell;
    CHECK(shell.run(fmt::format("check {}", data)) == 0);
    const Json metrics = shell.json(fmt::format("train {} {} --threads 1 --out run", data, recipe))["metrics"];
    CHECK(metrics.size() == 3);
    for (const Json& scores : metrics) {
      INFO(scores.dump());
      CHECK((scores.contains("mae") ? scores["mae"] < 0.8 * scores["baseline_mae"].get<double>()
                                    : scores["accuracy"] > 0.8));
    }
    CHECK(shell.json(fmt::format("eval run {} --threads 1", data))["metrics"] == metrics);
  }
}

TEST_CASE("mobilenet-dense takes three dense tasks") {
  const Json run = Shell().json("train builtin:shapes --model mobilenet-dense:0.25 --epochs 1 --limit 32");
  for (const char* task : {"edges", "normals", "shading"})
    CHECK(run.at("metrics").at(task).at("mae").get<double>() < 128);
}

TEST_CASE("a class and a number are learnt together from a table with blank cells") {
  const Shell shell;
  std::string table = "image,colour,=side\n";
  write_scenes(shell, [&](int i, const Scene& scene) {
    const char* colour = i % 2 == 0 ? "<script>" : "=1+1";
    table += fmt::format("images/{}.png,{},{}\n", i, i % 7 == 0 ? "" : colour,
                         i % 7 == 1 ? "" : fmt::format("{}000.5", scene.side + 100));
  });
  shell.write("scenes/labels.csv", table);
  const Json metrics = shell.json("train scenes" + kRecipe)["metrics"];
  CHECK(metrics["colour"]["accuracy"] == 1);
  CHECK(metrics["=side"]["mae"] < metrics["=side"]["baseline_mae"].get<double>() / 2);
  const Json outputs = shell.json("predict run scenes/images/14.png")["results"][0]["outputs"];
  CHECK(outputs["colour"]["label"] == "<script>");
  CHECK(outputs["=side"]["value"].get<double>() == doctest::Approx(108'000).epsilon(0.01));
  CHECK_FALSE(shell.holds("run/report.html", "<script"));
  for (const char* file : {"run/splits.csv", "run/metrics.csv"}) CHECK_FALSE(shell.holds(file, ",="));
  check_other_commands(shell, metrics);
}

TEST_CASE("a mask and a depth map are learnt together, though some images lack one") {
  const Shell shell;
  write_scenes(shell, [&](int i, const Scene& scene) {
    if (i % 7 != 0) shell.write(fmt::format("scenes/masks/{}.png", i), png_of(scene.mask));
    if (i % 7 != 1) shell.write(fmt::format("scenes/depth/{}.png", i), png_of(scene.depth));
  });
  const Json metrics = shell.json("train scenes --augment flip,shift:2,cutout:3" + kRecipe)["metrics"];
  CHECK(metrics["mask"]["miou"] > 0.95);
  CHECK(metrics["depth"]["mae"] < metrics["depth"]["baseline_mae"].get<double>() / 4);

  const Json drawn = shell.json("predict run scenes/images/7.png --draw drawn")["results"][0]["outputs"]["mask"];
  const Image mask = read_image(shell / drawn["file"].get<std::string>());
  const Scene scene(7);
  REQUIRE(mask.size == kSize);
  Index wrong = 0;
  for (std::size_t i = 0; i < scene.mask.pixels.size(); ++i)
    wrong += mask.pixels[i * mask.channels] == scene.mask.pixels[i] ? 0 : 1;
  CHECK(wrong < 4);
  check_other_commands(shell, metrics);
}

TEST_CASE("all four kinds are learnt together from a table that names masks and maps") {
  const Shell shell;
  std::string table = "mask,image,colour,depth,side\n";
  write_scenes(shell, [&](int i, const Scene& scene) {
    const std::string mask = i % 7 == 0 ? "" : fmt::format("masks/{}.png", i);
    const std::string depth = i % 7 == 1 ? "" : fmt::format("depth/{}.png", i);
    if (!mask.empty()) shell.write("scenes/" + mask, png_of(scene.mask));
    if (!depth.empty()) shell.write("scenes/" + depth, png_of(scene.depth));
    table += fmt::format("{},images/{}.png,{},{},{}\n", mask, i, i % 2 == 0 ? "red" : "blue", depth, scene.side);
  });
  shell.write("scenes/labels.csv", table);
  CHECK(shell.run("check scenes --out checked") == 0);
  CHECK(shell.holds("checked/problems.csv", "it has no 'depth'"));
  CHECK_FALSE(shell.holds("checked/problems.csv", "it has no 'colour'"));
  const Json metrics = shell.json("train scenes" + kRecipe)["metrics"];
  CHECK(metrics["colour"]["accuracy"] == 1);
  CHECK(metrics["mask"]["miou"] > 0.9);
  for (const char* task : {"side", "depth"})
    CHECK(metrics[task]["mae"] < metrics[task]["baseline_mae"].get<double>() / 2);
  check_other_commands(shell, metrics);
}

TEST_CASE("eval and compare say which images they leave unscored") {
  const Shell shell;
  shell.json("train colours --model resnet9:0.1 --epochs 1 --threads 1 --out run");
  shell.write("colours/red/clip.mov", "not an image");
  for (const std::string command : {"eval run colours", "compare run --data colours"}) {
    shell.json(command);
    CHECK(shell.holds("stderr", "8 of its 40 images are scored"));
    CHECK(shell.holds("stderr", "clip.mov: left out"));
  }
  shell.json("eval run colours --split all");
  CHECK_FALSE(shell.holds("stderr", "images are scored"));
}

}  // namespace
}  // namespace shohin::test
