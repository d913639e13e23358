// libFuzzer's entry to every parser of ours. Each input is written over the file $FUZZ_FILE, among valid ones, and read
// by $FUZZ_PARSER. Anything but success or an InputError is a fault. scripts/fuzz runs it.
#include <cstdlib>
#include <fstream>

#include "shohin/datasets/check/inspection.h"
#include "shohin/model/deployed_model.h"
#include "shohin/model/graph_format.h"
#include "shohin/model/model_file.h"
#include "shohin/nas/branches/trial_table.h"
#include "shohin/nas/cells/trial.h"
#include "shohin/nn/onnx/onnx.h"
#include "shohin/train/latency/profile.h"
#include "shohin/train/model_source.h"
#include "shohin/train/run_state.h"

namespace shohin {
namespace {

using Path = std::filesystem::path;

constexpr std::size_t kMemory = 8 << 20;

std::string text_of(const Path& file) { return std::string(as_text(read_file(file, kMemory))); }

void deploy_and_run(const Bytes& file) {
  const DeployedModel deployed(file, {.memory_limit = kMemory});
  Plan plan = deployed.make_plan(1);
  const Tensor& images = deployed.model().network.inputs[0];
  plan.set(images, std::vector<float>(images.elements(), 1));
  plan.run();
}

/// In a whole file, the checksum would turn every change away.
void read_graph_alone(const Path& file) {
  static const Bytes bytes = read_file(file.parent_path() / "model.safetensors", kMemory);
  static const Model valid = decode_model(bytes);
  Model model = valid;
  Safetensors tensors = decode_safetensors(bytes);
  model.network = read_graph(text_of(file), valid.network.inputs, tensors, {kMemory});
  deploy_and_run(encode(model));
}

void import_onnx(const Path& file) {
  Model model = load_onnx(file);
  complete_normalisation(model.preprocessing, {{0}, {1}}, "");
  deploy_and_run(encode(model));
}

void read_data(const Path& file) {
  Dataset dataset = read_dataset(file.parent_path(), {.threads = 1});
  inspect(dataset, 1);
}

const std::map<std::string, void (*)(const Path&)> kParsers{
    {"model", [](const Path& file) { deploy_and_run(read_file(file, kMemory)); }},
    {"graph", read_graph_alone},
    {"checkpoint", [](const Path& file) { load_checkpoint(file); }},
    {"onnx", import_onnx},
    {"genotype",
     [](const Path& file) { ZooNetwork::of_cells(read_genotype(file), {{2, 2, 2}, {1, 0, 0}}).build(1, 8, 8, 2); }},
    {"name", [](const Path& file) { find_in_zoo(text_of(file)); }},
    {"profile", [](const Path& file) { load_profile(file).estimate({StepWork()}); }},
    {"cells", [](const Path& file) { load_result(file.parent_path()).front(); }},
    {"trials", [](const Path& file) { read_trials(file); }},
    {"data", read_data}};

}  // namespace
}  // namespace shohin

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  static const shohin::Path file = std::getenv("FUZZ_FILE");
  static const auto parse = shohin::kParsers.at(std::getenv("FUZZ_PARSER"));
  std::ofstream(file, std::ios::binary).write(reinterpret_cast<const char*>(bytes), static_cast<std::streamsize>(size));
  try {
    parse(file);
  } catch (const shohin::InputError&) {  // NOLINT(bugprone-empty-catch): a refusal is right.
  }
  return 0;
}
