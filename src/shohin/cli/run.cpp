#include "shohin/cli/output.h"
#include "shohin/cli/parser.h"
#include "shohin/train/output_places.h"
#include "shohin/train/raw_run.h"

namespace shohin::cli {
namespace {

Safetensors read_tensors(const std::string& path) {
  const Bytes bytes = read_file(path, available_memory() / 2);
  try {
    return decode_safetensors(bytes);
  } catch (const InputError& error) {
    throw InputError("{}: {}", path, error.what());
  }
}

}  // namespace

void run_command(Arguments arguments) {
  Parser parser("run", "Runs a network on raw tensors, by name and NCHW, with no preprocessing and no decoding.",
                "  shohin run net.onnx --inputs in.safetensors --outputs out.safetensors");
  std::string name;
  std::string inputs;
  std::string outputs;
  std::optional<Index> classes;
  parser.positional("model", name, "A model file, a run folder, an .onnx file or a zoo name");
  parser.option("--inputs", inputs, text("FILE"), "A safetensors file with a tensor for each input");
  parser.option("--outputs", outputs, text("FILE"), "The safetensors file to write");
  parser.option("--classes", classes, whole(1, 1'000'000), "Of a zoo network, as for export");
  parser.parse(arguments);
  if (inputs.empty() || outputs.empty())
    throw InputError("--inputs and --outputs are required; see `shohin run --help`");
  require_new_file(outputs, "--outputs");

  const ModelSource source(name);
  const Safetensors results = run_raw(source, read_tensors(inputs), parser.open_device(), classes);
  write_file_atomically(outputs, encode(results));
  Json shapes;
  std::vector<std::vector<std::string>> rows{{"output", "shape"}};
  for (const auto& [output, entry] : results.tensors) {
    shapes[output] = entry.shape;
    rows.push_back({output, to_string(entry.shape)});
  }
  parser.json() ? print_json({{"file", outputs}, {"outputs", shapes}}) : print_table(rows, 2);
}

}  // namespace shohin::cli
