#include "runtime/allocations.h"
#include "runtime/fixtures.h"
#include "shohin/model/predictor.h"
#include "shohin/nn/zoo.h"

namespace shohin::test {
namespace {

TEST_CASE("the runtime gives the trainer's boxes in the frame's own pixels, and allocates nothing for them") {
  const Model model{"",
                    find_in_zoo("yolo-nas-n:0.25")->build(3, 64, 64, 2),
                    {{64, 64}, 3, {Floats(3, 0.5F), Floats(3, 0.01F)}, true},
                    {{"boxes", {"a", "b"}, Task::Kind::detection}}};
  const Image image = photo({200, 100}, 1);
  Bytes fitted(model.preprocessing.image_bytes());
  model.preprocessing.fit(image, fitted);
  CHECK((fitted.front() == 114 && fitted.back() == 114));
  const std::vector<Detection> expected = Predictor(model, open_cpu(), 1).predict(fitted)[0][0].boxes;

  const ContextHandle context = context_for(open(model));
  const Encoded encoded(image, SHOHIN_BGR, 5);
  shohin_detections found{};
  const auto detect = [&] {
    shohin_run_frame(context.get(), &encoded.frame);
    shohin_get_detections(context.get(), nullptr, kLowestScore, &found);
  };
  CHECK(allocations_during(detect).count == 0);
  REQUIRE(found.count == expected.size());
  REQUIRE(found.count > 1);
  // The frame fills the rows from 16 to 48, and is 3.125 times as large.
  const auto x = [](float at) { return std::clamp(3.125F * at, 0.0F, 200.0F); };
  const auto y = [](float at) { return std::clamp(3.125F * (at - 16), 0.0F, 100.0F); };
  const shohin_box& best = found.boxes[0];
  CHECK(error_of({best.x1, best.y1, best.x2, best.y2},
                 Floats{x(expected[0].left), y(expected[0].top), x(expected[0].right), y(expected[0].bottom)}) < 1e-3);
  CHECK(best.score == doctest::Approx(expected[0].score));

  CHECK(shohin_get_detections(context.get(), "boxes", 0, &found) == SHOHIN_OK);
  CHECK(found.count == 0);  // Nothing untrained reaches the model's own threshold.
  check_status(shohin_get_detections(context.get(), nullptr, 50, &found), SHOHIN_BAD_ARGUMENT, "from 0 to 1");
}

TEST_CASE("threads that share a large frame fit it as one does") {
  const Tensor x = input("x", {1, 3, 160, 200});
  const Model mirror{"",
                     {{x}, {x}},
                     {{200, 160}, 3, {Floats(3, 0), Floats(3, 1.0F / 255)}, true},
                     {{"pixels", {}, Task::Kind::tensor}}};
  const ModelHandle opened = open(mirror);
  for (const ImageSize size : {ImageSize{900, 100}, {64, 480}, {200, 90}}) {
    const Encoded encoded(photo(size, 2), SHOHIN_RGB);
    const ContextHandle context = context_for(opened, 3);
    CHECK(allocations_during([&] { shohin_run_frame(context.get(), &encoded.frame); }).count == 0);
    const Floats shared = output_for(context, encoded.frame);
    CHECK(shared.size() == 3 * 160 * 200);
    CHECK(shared == output_for(context_for(opened, 1), encoded.frame));
  }
}

}  // namespace
}  // namespace shohin::test
