// From a folder in YOLO's layout to boxes in a C program.
#include <fmt/format.h>

#include "cli/process.h"
#include "shohin/datasets/image_file.h"

namespace shohin::test {
namespace {

namespace fs = std::filesystem;

constexpr ImageSize kSize{120, 60};

/// A square of 30 pixels at each of these columns: red for class 0, and green for class 1.
Image squares(const std::vector<std::pair<Index, Index>>& columns_and_classes, Index top) {
  Image image{kSize, 3, Bytes(kSize.width * kSize.height * 3, 40)};
  for (const auto& [left, label] : columns_and_classes) {
    for (Index i = 0; i < 900; ++i) image.pixels[((top + i / 30) * kSize.width + left + i % 30) * 3 + label] = 250;
  }
  return image;
}

void write_squares(const Shell& shell, const std::string& name, const std::string& classes) {
  Random random(0, "squares");
  shell.write(name + "/data.yaml", "train: ../train/images\nval: ../valid/images\nnames: " + classes + '\n');
  for (int i = 0; i < 80; ++i) {
    const Index top = random.integer(0, 30);
    std::vector<std::pair<Index, Index>> objects;
    std::string labels;
    for (Index half = 0; half < i % 3; ++half) {
      const auto [left, label] =
          objects.emplace_back((i + half) % 2 * 60 + random.integer(0, 28), random.integer(0, 1));
      labels += fmt::format("{} {} {} 0.25 0.5\n", label, static_cast<double>(left + 15) / 120,
                            static_cast<double>(top + 15) / 60);
    }
    const std::string split = name + (i < 64 ? "/train" : "/valid");
    shell.write(fmt::format("{}/images/{}.png", split, i), png_of(squares(objects, top)));
    shell.write(fmt::format("{}/labels/{}.txt", split, i), labels);
  }
}

const std::string kTrain = "train squares --model yolo-nas-n:0.25 --size 64 --threads 1 ";

TEST_CASE("a detector learns, and every way of running it gives the same boxes in the image's own pixels") {
  const Shell shell;
  write_squares(shell, "squares", "['7', '4']");
  const Json metrics = shell.json(kTrain + "--epochs 80 --out run")["metrics"]["boxes"];
  CHECK(metrics["map50"] > 0.9);
  CHECK(metrics["f1"] > 0.9);
  CHECK(shell.holds("run/metrics.csv", "loss_boxes_class,loss_boxes_iou,loss_boxes_dfl"));
  CHECK(shell.holds("run/report.html", "At each threshold"));

  shell.json("export run --out model.onnx");
  for (const std::string model : {"run", "model.onnx"}) {
    const Json again = shell.json(fmt::format("eval {0} squares --coco-json {0}.json", model))["metrics"]["boxes"];
    CHECK(again["best_threshold"] == metrics["best_threshold"]);
    CHECK(again["map"].get<double>() == doctest::Approx(metrics["map"].get<double>()).epsilon(0.01));
  }

  const Json boxes =
      shell.json("predict run squares/valid/images/65.png --draw drawn")["results"][0]["outputs"]["boxes"];
  REQUIRE(boxes.size() == 2);
  const Json listed = Json::parse(shell.read("run.json"));
  const Json first = *std::ranges::find_if(listed, [](const Json& entry) { return entry["image_id"] == "65"; });
  CHECK(first["bbox"][0].get<double>() == doctest::Approx(boxes[0]["x1"].get<double>()).epsilon(1e-3));
  CHECK(read_image(shell / "drawn/65.jpg").size.width >= kSize.width);

  const Image meter = squares({{10, 1}, {70, 0}}, 20);
  shell.write("meter.ppm", "P6 120 60 255\n" + std::string(as_text(meter.pixels)));
  const Json best = shell.json("predict run meter.ppm")["results"][0]["outputs"]["boxes"][0];
  const Floats corners{best["x1"], best["y1"], best["x2"], best["y2"]};
  CHECK(error_of(corners, best["label"] == "4" ? Floats{10, 20, 40, 50} : Floats{70, 20, 100, 50}, 100) < 0.04);
  const std::string examples =
      "cd '{0}' && {1}/read_meter run/model.safetensors meter.ppm >read && {1}/classify run/model.safetensors "
      "meter.ppm >>read";
  const std::string command = fmt::format(fmt::runtime(examples), shell.path().string(), SHOHIN_EXAMPLES);
  REQUIRE(std::system(command.c_str()) == 0);  // NOLINT(bugprone-command-processor)
  CHECK(shell.read("read").starts_with("47,"));
  CHECK(shell.holds("read", fmt::format("at {:.1f}", fmt::join(corners, " "))));

  write_squares(shell, "other", "[red, green, blue]");
  const Json tuned = shell.json("train other --model run --size 64 --epochs 15 --threads 1 --out tuned");
  CHECK(shell.holds("stderr", "pretrained, with a new head"));
  CHECK(tuned["metrics"]["boxes"]["map50"] > 0.8);
  shell.json("export run --out copy.safetensors");
  for (const std::string start : {"--model model.onnx", "--weights copy.safetensors"})
    shell.json("train other --epochs 1 --size 64 " + start);
  shell.check_bad_call("eval model.onnx squares --size 96", "size built in");
  shell.json("export run --bundle board");
  CHECK(shell.json("info board/model.safetensors")["macs"] == shell.json("info run")["fused_macs"]);
  shell.check_bad_call("train colours --model run", "has no boxes");
}

TEST_CASE("a detector's run resumes to the same bits") {
  const Shell shell;
  write_squares(shell, "squares", "[a, b]");
  const std::string train = kTrain + "--epochs 20 --nms class --out ";
  shell.json(train + "whole");
  Process process(shell, train + "cut");
  REQUIRE(process.runs_until([&] { return fs::exists(shell / "cut/checkpoint.safetensors"); }));
  process.stop(SIGTERM);
  shell.json("train --resume cut");
  CHECK(shell.read("cut/model.safetensors") == shell.read("whole/model.safetensors"));
}

TEST_CASE("a detector starts from a trained classifier, and options for boxes need boxes") {
  const Shell shell;
  write_squares(shell, "squares", "[a, b]");
  shell.json("train colours --model resnet18:0.1 --size 64 --epochs 1 --out backbone");
  for (const std::string start : {"--model", "--weights"})
    CHECK(shell.json("train squares --epochs 1 --size 64 " + start + " backbone")["metrics"]["boxes"].contains("map"));
  CHECK(shell.json("check builtin:digit-scenes")["tasks"][0]["kind"] == "detection");
  shell.check_bad_call("train squares --size 100", "multiples of 32");
  shell.check_bad_call("train colours --augment mosaic", "only boxes");
  shell.check_bad_call("train colours --nms class", "apply to boxes");
  shell.check_bad_call("predict backbone colours --threshold 0.5", "needs a detector");
}

}  // namespace
}  // namespace shohin::test
