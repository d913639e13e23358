// From the command line to a C program, as a user goes.
#include <sys/wait.h>

#include <sstream>

#include "runtime/fixtures.h"
#include "shohin/model/json.h"

namespace shohin::test {
namespace {

/// A scratch folder that holds "model".
class Workshop : public ScratchFolder {
 public:
  explicit Workshop(const char* network) { save_model(model_from_zoo(network), *this / "model"); }

  /// The command may use $shohin and $classify.
  int run(const std::string& command) const {
    const std::string line = fmt::format("cd '{}' && shohin='{}' classify='{}' && ({}) >output 2>&1", path().string(),
                                         SHOHIN_PROGRAM, SHOHIN_EXAMPLE, command);
    const int status = std::system(line.c_str());  // NOLINT(bugprone-command-processor)
    return WEXITSTATUS(status);
  }

  std::string output() const { return std::string(as_text(read_file(*this / "output", 1 << 20))); }

  void expect(const std::string& command, int status, const std::string& words) const {
    const int actual = run(command);
    INFO(command, "\n", output());
    CHECK(actual == status);
    CHECK(output().find(words) != std::string::npos);
  }
};

struct Answer {
  std::string label;
  double score = 0;
};

Answer by_predict(const Workshop& shop, const char* file) {
  REQUIRE(shop.run(fmt::format(R"("$shohin" predict model {} --json)", file)) == 0);
  const Json answer = Json::parse(shop.output())["results"][0]["outputs"]["pet"];
  return {answer["label"], answer["score"]};
}

void check_example(const Workshop& shop, const std::string& arguments, const Answer& expected, double tolerance) {
  INFO(arguments);
  REQUIRE(shop.run(R"("$classify" model )" + arguments) == 0);
  std::string task;
  Answer actual;
  std::istringstream(shop.output()) >> task >> actual.label >> actual.score;
  CHECK(actual.label == expected.label);
  CHECK(std::abs(actual.score - expected.score) < tolerance);
}

TEST_CASE("a photo that is not square gets predict's answer from the C example, in every pixel format") {
  const Workshop shop("resnet9:0.1");
  const Image image = photo({642, 360}, 100);
  shop.write("photo.ppm", "P6\n642 360\n255\n" + std::string(as_text(image.pixels)));
  shop.write("grey.pgm", "P5\n642 360\n255\n" + std::string(as_text(Encoded(image, SHOHIN_GREY).bytes)));
  const Answer colour = by_predict(shop, "photo.ppm");
  const Answer grey = by_predict(shop, "grey.pgm");
  constexpr double kSame = 2e-6;
  constexpr double kLossy = 0.003;  // YUV cannot hold the photo exactly.
  CHECK(std::abs(colour.score - grey.score) > 5 * kLossy);

  check_example(shop, "photo.ppm", colour, kSame);
  for (int number = 0; const char* name : {"rgb", "bgr", "rgba", "bgra", "grey", "nv12", "yuyv"}) {
    const auto format = static_cast<shohin_pixel_format>(number++);
    shop.write("frame", as_text(Encoded(image, format).bytes));
    check_example(shop, fmt::format("frame 642 360 {}", name), format == SHOHIN_GREY ? grey : colour,
                  format > SHOHIN_GREY ? kLossy : kSame);
  }
}

// A sanitized library links only with the sanitizers' own.
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
TEST_CASE("a bundle builds and passes its self-test, which fails once a weight is a little off") {
  for (const char* network : {"resnet9:0.1", "mobilenet-dense:0.25"}) {
    const Workshop shop(network);
    shop.expect(R"("$shohin" export model --bundle board)", 0, "board");
    shop.expect("make -C board check", 0, "passed");

    const Model other = load_model(shop / "model");
    const Parameters parameters = other.network.parameters();
    const Parameter& first = *std::ranges::find(parameters, 4, &Parameter::rank);
    Floats values = first.read();
    for (float& value : values) value *= 1.05F;
    first.write(values);
    save_model(other, shop / "board/model.safetensors");
    shop.expect("make -C board check", 2, "not the trainer's answers");
    shop.expect("truncate -s 1000 board/self_test.bin && make -C board check", 2, "damaged");
  }
}
#endif

TEST_CASE("a bundle never overwrites anything") {
  const Workshop shop("resnet9:0.02");
  shop.write("board/main.c", "mine");
  shop.expect(R"("$shohin" export model --bundle board)", 2, "already exists");
  shop.expect("ls board && cat board/main.c", 0, "main.c\nmine");
  shop.expect(R"("$shohin" export model --out model.onnx --arch aarch64)", 2, "--arch");
}

}  // namespace
}  // namespace shohin::test
