#include "shohin/cli/network_options.h"
#include "shohin/cli/output.h"
#include "shohin/datasets/folder.h"
#include "shohin/model/model_file.h"
#include "shohin/nn/onnx/onnx.h"

namespace shohin::cli {
namespace {

void write_model(const Model& model, const std::filesystem::path& path) {
  const std::string format = lower_case(path.extension());
  if (format == ".onnx") return save_onnx(model, path);
  if (format == ".safetensors") return save_model(model, path);
  throw InputError("--out: the name must end in .onnx or .safetensors, which chooses the format");
}

}  // namespace

void export_command(Arguments arguments) {
  Parser parser("export", "Writes a model as ONNX or as a Shohin model file, with its classes and its preprocessing.",
                "  shohin export runs/1 --out model.onnx\n"
                "  shohin export mobilenet:0.5 --size 96 --classes 4 --out untrained.onnx\n"
                "  shohin export net.onnx --mean 0.5 --std 0.5 --labels classes.txt --out net.safetensors");
  NetworkOptions options(parser, NetworkOptions::Use::any_model);
  std::string out;
  parser.option("--out", out, text("FILE"), "Its name ends in .onnx or .safetensors");
  parser.parse(arguments);
  if (out.empty()) throw InputError("--out is required; see `shohin export --help`");

  const ModelSource source(options.name());
  if (std::error_code error; !source.zoo && std::filesystem::equivalent(source.file, out, error))
    throw InputError("--out: {} is the model itself; give another name", out);
  write_model(source.load(options.settings(), parser.open_device()), out);
  parser.json() ? print_json({{"model", out}}) : fmt::print("{}\n", printable(out));
}

}  // namespace shohin::cli
