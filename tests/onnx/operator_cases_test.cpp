// ONNX's own test cases, from the system's libonnx-testdata.
#include <cmath>
#include <fstream>
#include <set>
#include <sstream>

#include "shohin/nn/onnx/import.h"
#include "shohin/nn/onnx/operators.h"
#include "support/checks.h"

namespace shohin::test {
namespace {

namespace fs = std::filesystem;

onnx::Constant tensor_at(const fs::path& folder, std::string_view kind, std::size_t number) {
  const fs::path path = folder / "test_data_set_0" / fmt::format("{}_{}.pb", kind, number);
  return onnx::decode_tensor(read_file(path, onnx::kLargestFile));
}

/// With the tolerance of ONNX's own runner, and an absolute one at the rounding of the largest value.
void check_values(const Floats& actual, const Floats& expected) {
  float largest = 0;
  for (const float value : expected) largest = std::isfinite(value) ? std::max(largest, std::abs(value)) : largest;
  const auto is_close = [&](float a, float b) {
    return a == b || (std::isnan(a) && std::isnan(b)) || std::abs(a - b) <= 1e-7 * largest + 1e-3 * std::abs(b);
  };
  CHECK(std::ranges::equal(actual, expected, is_close));
}

/// Returns the reason if the case is refused. A wrong value fails the test.
std::optional<std::string> run_case(const fs::path& folder, const onnx::File& file) try {
  std::map<std::string, Safetensors::Entry> inputs;
  for (std::size_t i = 0; i < file.inputs.size(); ++i) {
    const onnx::Constant c = tensor_at(folder, "input", i);
    inputs[file.inputs[i].name] = {c.shape, c.wholes.empty() ? c.reals : Floats(c.wholes.begin(), c.wholes.end())};
  }
  const Graph graph = import_for(file, inputs);
  Plan plan = compile(open_cpu(), graph.outputs);
  for (const Tensor& in : graph.inputs) plan.set(in, inputs.at(in.node().name).values);
  plan.run();
  for (std::size_t i = 0; i < graph.outputs.size(); ++i) {
    const onnx::Constant expected = tensor_at(folder, "output", i);
    CHECK(to_string(graph.outputs[i].shape()) == to_string(expected.shape));
    check_values(plan.get(graph.outputs[i]), expected.reals);
  }
  return std::nullopt;
} catch (const InputError& error) {
  return error.what();
}

bool has_float_outputs(const onnx::File& file) {
  return std::ranges::all_of(file.outputs, [](const onnx::Port& port) { return port.type == onnx::Type::real; });
}

bool is_window_on_images(const onnx::File& file) {
  const std::set<std::string> windows{"Conv",        "ConvTranspose", "MaxPool",
                                      "AveragePool", "GlobalMaxPool", "GlobalAveragePool"};
  return file.operations.size() == 1 && windows.contains(file.operations[0].type) && file.inputs[0].shape->size() == 4;
}

TEST_CASE("each of ONNX's cases passes or is refused, and none with windows on float images is refused") {
  std::set<std::string> passed_operators;
  int passed = 0;
  int refused = 0;
  int windows = 0;
  for (const char* suite : {"node", "pytorch-converted", "pytorch-operator", "simple"}) {
    for (const fs::path& folder : fs::directory_iterator(fs::path(SHOHIN_ONNX_CASES) / suite)) {
      INFO(folder.string());
      const onnx::File file = onnx::with_file(folder / "model.onnx", [](const onnx::File& f) { return f; });
      const auto refusal = run_case(folder, file);
      const auto is_known = [](const onnx::Operation& o) { return onnx::operators().contains(o.type); };
      if (!has_float_outputs(file) || !std::ranges::all_of(file.operations, is_known)) {
        CHECK(refusal);
        continue;
      }
      windows += is_window_on_images(file);
      CHECK_MESSAGE(!(refusal && is_window_on_images(file)), refusal.value_or(""));
      ++(refusal ? refused : passed);
      for (const onnx::Operation& operation : file.operations) {
        if (!refusal) passed_operators.insert(operation.type);
      }
    }
  }
  MESSAGE(passed, " cases passed, ", windows, " of them with windows, and ", refused,
          " of accepted operators were refused");
  CHECK(windows >= 58);
  CHECK(passed >= 350);
  // These have no case from floats to floats in every release, and are tested in the files beside this one.
  passed_operators.insert({"Cast", "Equal", "Gelu", "QuantizeLinear", "DequantizeLinear"});
  for (const auto& [type, entry] : onnx::operators()) {
    if (entry.record) CHECK_MESSAGE(passed_operators.contains(std::string(type)), type);
  }
}

TEST_CASE("the manual lists exactly the operators that are accepted") {
  std::ifstream manual(SHOHIN_SOURCE_DIR "/docs/onnx.md");
  std::set<std::string> listed;
  bool in_section = false;
  for (std::string line; std::getline(manual, line);) {
    if (line.starts_with("#")) in_section = line == "## Operators";
    if (!in_section || !line.starts_with("| `")) continue;
    std::istringstream cell(line.substr(0, line.find('|', 1)));
    for (std::string skipped, type; std::getline(cell, skipped, '`') && std::getline(cell, type, '`');)
      listed.insert(type);
  }
  for (const auto& [type, entry] : onnx::operators()) CHECK_MESSAGE(listed.erase(std::string(type)) == 1, type);
  for (const std::string& type : listed) FAIL_CHECK(type, " is listed, and not accepted");
}

}  // namespace
}  // namespace shohin::test
