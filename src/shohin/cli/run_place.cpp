#include "shohin/cli/run_place.h"

#include <fmt/format.h>

#include "shohin/cli/interrupts.h"
#include "shohin/cli/output.h"
#include "shohin/cli/progress.h"

namespace shohin::cli {
namespace {

/// They say where the run goes on, and not what it is.
const std::vector<std::string> kAllowedWithResume{"--resume",    "model", "data",   "--threads",     "--device",
                                                  "--precision", "--isa", "--json", "--data-memory", "--cache"};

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

RunPlace::RunPlace(Parser& parser) : parser_(parser) {
  parser.option("--out", out_, text("DIR"), "The run folder. Default: the next of runs/1, runs/2, ...");
  declare_resume(parser, resume_);
  parser.share_among_ranks();
}

void RunPlace::check(TrainRequest& request) {
  request.resumes = !resume_.empty();
  request.ranks = parser_.ranks();
  if (resume_.empty()) return RunFolder::check_place(out_, request.data);
  check_resume(parser_);
  request.ranks->leads() ? folder_.emplace(resume_) : folder_.emplace(resume_, RunFolder::Guest());
}

RunFolder& RunPlace::begin(const Session& session, const std::string& settings) {
  print_notes(session.dataset());
  for (const auto& [name, value] : session.description()) fmt::print(stderr, "{:9}{}\n", name, printable(value));
  catch_interrupts();
  if (!folder_ && session.ranks().leads()) folder_.emplace(out_, settings);
  const std::string path = session.ranks().gather(folder_ ? std::filesystem::absolute(folder_->path()) : "")[0];
  if (!folder_) folder_.emplace(path, RunFolder::Guest());
  if (!folder_->has(RunFolder::kSettingsFile))
    throw InputError("rank {} cannot see {}; give --out a folder that all ranks share", session.ranks().rank(), path);
  return *folder_;
}

std::optional<Evaluation> RunPlace::train(Session& session) {
  std::optional<Evaluation> evaluation = [&] {
    ProgressDisplay display;
    return session.run(folder_.value(), display, was_interrupted);
  }();
  if (!evaluation) stop();
  if (!session.ranks().leads()) evaluation.reset();
  return evaluation;
}

void RunPlace::stop() const {
  std::fprintf(stderr, "stopped and saved; go on with `shohin %s --resume %s`\n", parser_.name().c_str(),
               printable(folder_.value().path().string()).c_str());
  end_by_interrupt();
}

}  // namespace shohin::cli
