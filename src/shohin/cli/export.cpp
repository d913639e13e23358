#include "shohin/cli/bundle.h"
#include "shohin/cli/network_options.h"
#include "shohin/cli/output.h"
#include "shohin/datasets/tables/text.h"
#include "shohin/model/model_file.h"
#include "shohin/nn/onnx/onnx.h"
#include "shohin/train/output_places.h"

namespace shohin::cli {
namespace {

void write_model(const Model& model, const std::filesystem::path& path) {
  const std::string format = lower_case(path.extension().native());
  if (format == ".onnx") return save_onnx(model, path);
  if (format == ".safetensors") return save_model(model, path);
  throw InputError("--out: the name must end in .onnx or .safetensors, which chooses the format");
}

}  // namespace

void export_command(Arguments arguments) {
  Parser parser("export",
                "Writes a model, with its classes and its preprocessing: as ONNX, as a Shohin model file, or bundled "
                "for a C program.",
                "  shohin export runs/1 --out model.onnx\n"
                "  shohin export runs/1 --bundle board --arch aarch64 && make -C board check\n"
                "  shohin export mobilenet:0.5 --size 96 --classes 4 --out untrained.onnx\n"
                "  shohin export net.onnx --mean 0.5 --std 0.5 --labels classes.txt --out net.safetensors");
  NetworkOptions options(parser, NetworkOptions::Use::any_model);
  std::string out;
  parser.option("--out", out, text("FILE"), "Its name ends in .onnx or .safetensors");
  std::string bundle;
  parser.option("--bundle", bundle, text("DIR"),
                "A new folder for the model, the C library, an example and a self-test");
  std::optional<std::size_t> arch;
  parser.option("--arch", arch, choice(kArchitectures), "The bundle's processor. Default: this machine's");
  parser.alternatives({"--out", "--bundle"});
  parser.parse(arguments);
  if (out.empty() == bundle.empty())
    throw InputError("--out or --bundle is required, and only one; see `shohin export --help`");
  if (arch && bundle.empty()) throw InputError("--arch applies to --bundle; a model file runs on any processor");
  if (!out.empty()) require_new_file(out, "--out");

  const ModelSource source(options.name());
  const DevicePtr device = parser.open_device();
  const Model model = source.load(options.settings(), device);
  if (bundle.empty()) {
    write_model(model, out);
    return parser.json() ? print_json({{"model", out}}) : fmt::print("{}\n", printable(out));
  }
  const auto file = write_bundle(model, parser.open_cpu(), bundle, kArchitectures[arch.value_or(kOwnArchitecture)]);
  parser.json() ? print_json({{"model", file.string()}, {"bundle", bundle}})
                : fmt::print("{0}\nTest it there with: make -C {0} check\n", printable(bundle));
}

}  // namespace shohin::cli
