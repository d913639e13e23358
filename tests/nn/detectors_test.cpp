#include "shohin/model/merge_branches.h"
#include "shohin/model/summary.h"
#include "shohin/nn/detection/head.h"
#include "shohin/nn/head.h"
#include "support/checks.h"

namespace shohin::test {
namespace {

Task boxes_of(Index classes) { return {"boxes", std::vector<std::string>(classes), Task::Kind::detection}; }

TEST_CASE("the detectors have the published sizes, as they train and fused") {
  struct Row {
    const char* name;
    Index classes, trained, fused, fused_macs;
  };
  // Ultralytics counts 16 more, which are the numbers of the bins.
  for (const Row& row : {Row{"yolo-nas-s", 80, 12'878'304, 12'167'600, 15'898'624'000},
                         {"yolo-nas-m", 80, 33'861'346, 31'894'002, 43'879'833'600},
                         {"yolo-nas-l", 80, 44'529'448, 41'984'984, 59'917'107'200},
                         {"yolov8n", 80, 3'157'184, 3'151'888, 4'371'456'000}}) {
    INFO(std::string(row.name));
    const Graph network = find_in_zoo(row.name)->build(3, 640, 640, row.classes);
    const Cost fused = fused_cost(network);
    CHECK(summarise(network.outputs).total.params == row.trained);
    CHECK(fused.params == row.fused);
    CHECK(fused.macs == row.fused_macs);
  }
  CHECK(summarise(find_in_zoo("yolov5n")->build(3, 32, 32, 80).outputs).total.params == 2'654'800);
  CHECK(summarise(find_in_zoo("yolo-nas-s")->build(3, 32, 32, 9).outputs).total.params == 12'846'283);
  check_refused([] { find_in_zoo("yolo-nas-n")->build(3, 100, 96, 2); }, "multiples of 32");
}

TEST_CASE("merging the branches leaves fewer convolutions and the same outputs") {
  const Graph network = find_in_zoo("yolo-nas-n:0.25")->build(3, 64, 32, 2);
  Random random(0, "merge");
  for (const Parameter& p : network.parameters()) {
    if (p.rank() == 1)
      p.write(p.name().ends_with("var") || p.name().ends_with("weight") ? random.uniforms(p.elements(), 0.5F, 1.5F)
                                                                        : random.uniforms(p.elements(), -0.3F, 0.3F));
  }
  const Graph merged = with_branches_merged(network);
  const auto has_narrow = [](const Graph& g) {
    return std::ranges::any_of(g.parameters(), [](const Parameter& p) { return p.name().ends_with("narrow.weight"); });
  };
  CHECK((has_narrow(network) && !has_narrow(merged)));
  const Tensor images = random_parameter(random, {2, 3, 64, 32}, -20, 20);
  const Floats expected = eval(network({images})[0]);
  CHECK(error_of(eval(network({images * 0})[0]), expected) > 1e-3);
  CHECK(error_of(eval(merged({images})[0]), expected) < 2e-5);
}

TEST_CASE("a detector takes new classes and keeps all else, and any backbone takes a detector") {
  const Graph detector = find_in_zoo("yolov8n:0.25")->build(3, 64, 64, 5);
  const Graph other = with_new_heads(detector, {boxes_of(2)}, 1);
  CHECK(other.outputs[0].shape() == Shape{1, 66, 84});
  Parameters fresh = other.parameters();
  std::erase_if(fresh, [old = detector.parameters()](const Parameter& p) { return std::ranges::count(old, p) > 0; });
  CHECK(fresh == head_of(other));
  CHECK(fresh.size() == 6);
  for (const char* name : {"resnet18:0.1", "mobilenet:0.1", "snas:4@0-0-0"})
    CHECK(new_network(*find_in_zoo(name), {{64, 64}}, {boxes_of(2)}).outputs[0].shape() == Shape{1, 70, 84});
}

TEST_CASE("the decoder and the exported graph give the same boxes") {
  Random random(0, "decoding");
  const ImageSize size{64, 32};
  const Parameter output = random_parameter(random, {1, 4 * 6 + 1, 42}, -3, 3);
  const Floats exported = eval(decoded_boxes(output, 1, size));
  Task task = boxes_of(1);
  task.suppression.overlap = 1;
  BoxDecoder decoder(task, size, 25);
  const std::span<Detection> boxes = decoder.decode(output.read(), kLowestScore);
  REQUIRE(boxes.size() == 42);
  for (const Detection& box : boxes) {
    const auto scores = std::span(exported).last(42);
    const Index anchor =
        std::ranges::min_element(scores, {}, [&](float score) { return std::abs(score - box.score); }) - scores.begin();
    Floats expected;
    for (Index row = 0; row < 5; ++row) expected.push_back(exported[row * 42 + anchor]);
    CHECK(error_of({box.left, box.top, box.right, box.bottom, box.score}, expected) < 1e-5);
  }
}

TEST_CASE("suppression leaves one box on an object, or one of each class if asked") {
  // Two neighbouring anchors, whose boxes of 32 pixels overlap by an IoU of 0.6, favour different classes.
  Floats output((Index{4} * 5 + 2) * 21, 0);
  std::fill(output.end() - 42, output.end(), -9.0F);
  output[20 * 21 + 5] = 2;
  output[21 * 21 + 6] = 1;
  const auto labels = [&](Suppression suppression) {
    Task task = boxes_of(2);
    task.suppression = suppression;
    BoxDecoder decoder(task, {32, 32}, 22);
    std::vector<Index> found;
    for (const Detection& box : decoder.decode(output, suppression.threshold)) found.push_back(box.label);
    return found;
  };
  CHECK(labels({.overlap = 0.55F}) == std::vector<Index>{0});
  CHECK(labels({.overlap = 0.65F}) == std::vector<Index>{0, 1});
  CHECK(labels({.overlap = 0.55F, .by_class = true}) == std::vector<Index>{0, 1});
  CHECK(labels({.threshold = 0.8F, .overlap = 0.65F}) == std::vector<Index>{0});
  output.back() = NAN;
  CHECK_THROWS_AS(labels({}), std::range_error);
}

}  // namespace
}  // namespace shohin::test
