// Gives detection_parity.py the loss and the mAP of its own inputs.
#include "shohin/core/plan.h"
#include "shohin/devices/cpu.h"
#include "shohin/model/json.h"
#include "shohin/nn/detection/loss.h"
#include "shohin/ops/gradient.h"
#include "shohin/train/box_score.h"

using namespace shohin;

namespace {

Tensor given(const Json& tensor) { return constant(tensor.at("shape"), tensor.at("values")); }

Json loss_of(const Json& json) {
  const Tensor output = given(json.at("output"));
  const auto [classes, iou, dfl] =
      detection_loss(output, given(json.at("truths")), json.at("classes"), {json.at("width"), json.at("height")});
  const Tensor gradient = grad(classes + iou + dfl, {output})[0];
  Plan plan = compile(open_cpu(), {classes, iou, dfl, gradient});
  plan.run();
  return {{"terms", {plan.item(classes), plan.item(iou), plan.item(dfl)}}, {"gradient", plan.get(gradient)}};
}

/// Each image has rows of four sides, a class, and a crowd's flag or a score.
Json map_of(const Json& json) {
  BoxScore score(json.at("classes").get<std::size_t>());
  for (const Json& image : json.at("images")) {
    std::vector<Box> truths;
    std::vector<Detection> detections;
    for (const Json& r : image.at("truths")) truths.push_back({r[0], r[1], r[2], r[3], r[4], r[5] != 0});
    for (const Json& r : image.at("detections")) detections.push_back({r[0], r[1], r[2], r[3], r[4], r[5]});
    std::ranges::stable_sort(detections, std::greater(), &Detection::score);
    score.add(truths, detections);
  }
  return {score.mean_average_precision(BoxScore::kOverlaps), score.mean_average_precision(1)};
}

}  // namespace

int main() try {
  const Json json = Json::parse(stdin);
  std::puts(to_text(json.contains("output") ? loss_of(json) : map_of(json)).c_str());
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
