#include <fmt/format.h>

#include "shohin/cli/interrupts.h"
#include "shohin/cli/output.h"
#include "shohin/cli/progress.h"
#include "shohin/cli/train_options.h"

namespace shohin::cli {
namespace {

/// They say where the run goes on, and not what it is.
const std::vector<std::string> kAllowedWithResume{"--resume", "data",   "--threads",     "--device", "--precision",
                                                  "--isa",    "--json", "--data-memory", "--cache"};

void declare_resume(Parser& parser, std::string& folder) {
  const auto read = [&parser](const std::string& word) {
    const std::filesystem::path settings = std::filesystem::path(word) / RunFolder::kSettingsFile;
    if (std::error_code error; !std::filesystem::exists(settings, error))
      throw InputError("{} holds no run: it has no {}", word, RunFolder::kSettingsFile);
    parser.use_config(settings);
    return word;
  };
  parser.option("--resume", folder, Kind<std::string>{"DIR", read},
                "Go on with the run in this folder, where it stopped");
}

void check_resume(const Parser& parser) {
  if (std::ranges::count(parser.typed(), "--resume") == 0) throw InputError("--resume goes on the command line");
  for (const std::string& option : parser.typed()) {
    if (std::ranges::count(kAllowedWithResume, option) > 0) continue;
    throw InputError("a resumed run keeps its settings; leave out {}, or start a new run with this one as --model",
                     option);
  }
}

}  // namespace

void train_command(Arguments arguments) {
  Parser parser("train", "Trains a network. Whatever you leave out is chosen to suit the data, and printed.",
                "  shohin train builtin:digits\n"
                "  shohin train photos/ --time 10m --out runs/photos\n"
                "  shohin train --resume runs/photos\n"
                "  shohin train faces.csv --tasks age:regression,gender\n"
                "  shohin train cifar10/ --model snas:12@2-2-2 --epochs 20 --augment flip,shift:4,cutout:16\n"
                "  shohin train photos/ --weights resnet18/model.safetensors\n"
                "  shohin train photos/ --model backbone.onnx --mean 0.485,0.456,0.406 --std 0.229,0.224,0.225\n"
                "  shohin train --config runs/photos/settings.toml --seed 1");
  TrainOptions options(parser);
  std::string out;
  std::string resume;
  parser.option("--out", out, text("DIR"), "The run folder. Default: the next of runs/1, runs/2, ...");
  declare_resume(parser, resume);
  parser.parse(arguments);
  const TrainRequest request = options.request();
  std::optional<RunFolder> folder;
  if (resume.empty()) {
    RunFolder::check_place(out, request.data);
  } else {
    check_resume(parser);
    folder.emplace(resume);
  }

  Session session(request, parser.open_device());
  print_notes(session.dataset());
  for (const auto& [name, value] : session.description()) fmt::print(stderr, "{:9}{}\n", name, printable(value));
  catch_interrupts();
  if (!folder) folder.emplace(out, options.settings_of(session));
  const std::optional<Evaluation> evaluation = [&] {
    ProgressDisplay display;
    return session.run(*folder, display, was_interrupted);
  }();
  if (!evaluation) {
    std::fprintf(stderr, "stopped and saved; go on with `shohin train --resume %s`\n",
                 printable(folder->path().string()).c_str());
    end_by_interrupt();
  }
  print_evaluation(*folder / RunFolder::kModelFile, *evaluation, parser.json());
  if (!parser.json()) fmt::print("report  {}\n", printable((*folder / RunFolder::kReportFile).string()));
}

}  // namespace shohin::cli
