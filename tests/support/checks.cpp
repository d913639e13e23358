#include "support/checks.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>

namespace shohin::test {

double error_of(const Floats& actual, const std::vector<double>& expected, double floor) {
  if (actual.size() != expected.size()) return INFINITY;
  double difference = 0;
  for (std::size_t i = 0; i < actual.size(); ++i) {
    if (std::isnan(actual[i] - expected[i])) return INFINITY;
    difference = std::max(difference, std::abs(actual[i] - expected[i]));
    floor = std::max(floor, std::abs(expected[i]));
  }
  return difference / floor;
}

double error_of(const Floats& actual, const Floats& expected, double floor) {
  return error_of(actual, std::vector<double>(expected.begin(), expected.end()), floor);
}

void check_refused(const std::function<void()>& action, std::string_view words) {
  std::string message = "(nothing was thrown)";
  try {
    action();
  } catch (const InputError& error) {
    message = error.what();
  }
  CHECK_MESSAGE(message.find(words) != std::string::npos, "expected '", words, "' in: ", message);
}

Parameter random_parameter(Random& random, const Shape& shape, float low, float high) {
  return {"", shape, random.uniforms(elements(shape), low, high)};
}

std::vector<Floats> eval_all(const DevicePtr& device, const Tensors& outputs, const CompileOptions& options) {
  Plan plan = compile(device, outputs, options);
  plan.run();
  std::vector<Floats> values;
  for (const Tensor& output : outputs) values.push_back(plan.get(output));
  return values;
}

ScratchFolder::ScratchFolder() {
  std::string pattern = std::filesystem::temp_directory_path() / "shohin-test-XXXXXX";
  REQUIRE(mkdtemp(pattern.data()) != nullptr);
  path_ = pattern;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::filesystem::path ScratchFolder::write(const std::string& name, std::string_view contents) const {
  std::filesystem::path file = path_ / name;
  std::filesystem::create_directories(file.parent_path());
  std::ofstream(file, std::ios::binary) << contents;
  return file;
}

}  // namespace shohin::test
