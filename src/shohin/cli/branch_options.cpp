#include "shohin/cli/branch_options.h"

#include <fmt/format.h>

#include "shohin/datasets/tables/text.h"
#include "shohin/model/json.h"
#include "shohin/nas/branches/trial_table.h"
#include "shohin/train/presets.h"

namespace shohin::cli {
namespace {

namespace fs = std::filesystem;
using Method = BranchOptions::Method;

/// The options that only some methods have.
const std::map<std::string, std::vector<Method>> kMethodsOf{{"--green", {Method::predictive, Method::heuristic}},
                                                            {"--lower", {Method::predictive, Method::heuristic}},
                                                            {"--upper", {Method::predictive, Method::heuristic}},
                                                            {"--predictor", {Method::predictive}},
                                                            {"--trials", {Method::predictive}},
                                                            {"--trunk", {Method::heuristic}},
                                                            {"--candidates", {Method::heuristic}},
                                                            {"--rounds", {Method::heuristic}},
                                                            {"--effort", {Method::heuristic}}};

bool applies(const std::string& option, Method method) {
  return !kMethodsOf.contains(option) || std::ranges::count(kMethodsOf.at(option), method) > 0;
}

/// A folder's name, or a file's behind that of its folder: many are called labels.csv.
std::string name_of_dataset(const std::string& data) {
  if (data.starts_with("builtin:")) return data;
  const fs::path path = fs::weakly_canonical(fs::absolute(data));
  return fs::is_regular_file(path) ? path.parent_path().filename() / path.stem() : path.filename();
}

}  // namespace

ExperienceArguments::ExperienceArguments(Parser& p) {
  p.option("--green", green, real(0, 1), "The weight of sharing against accuracy. Default: 0.1");
  const auto read = [](const std::string& list) {
    std::vector<std::string> paths;
    for (const std::string_view file : parts_of(list, ",")) paths.push_back(fs::absolute(file));
    return paths;
  };
  p.option("--trials", files, Kind<std::vector<std::string>>{"FILE[,FILE]", read},
           "The trials.csv of heuristic searches, to learn from beside the built-in ones");
}

std::vector<BranchTrial> ExperienceArguments::trials(const std::string& left_out) const {
  std::vector<BranchTrial> all = shipped_trials();
  for (const std::string& file : files) {
    const std::vector<BranchTrial> own = read_trials(file);
    if (std::ranges::none_of(own, &BranchTrial::rounds))
      throw InputError("{}: none of its trials was trained; give the table of a --method heuristic search", file);
    if (std::ranges::all_of(own, [&](const BranchTrial& t) { return lower_case(t.dataset) == lower_case(left_out); })) {
      throw InputError(
          "{}: its dataset is '{}', like this one, so nothing would be learnt from it; if they differ, rename it there",
          file, left_out);
    }
    all.insert(all.end(), own.begin(), own.end());
  }
  return all;
}

BranchArguments::BranchArguments(Parser& p) : parser_(p), experience_(p) {
  BranchOptions& o = options_;
  p.option("--method", o.method, choice(BranchOptions::kMethodNames),
           "Predict where to branch, try it, share every layer or share none. Default: predictive");
  p.option("--lower", o.limits.lower, whole(0), "The fewest layers that a task shares. Default: 0");
  p.option("--upper", o.limits.upper, whole(1), "The most. Default: all");
  p.option("--predictor", o.predictor, choice(kRegressorNames), "Default: boosting");
  p.option("--trunk", trunk_first_, choice({"all", "first"}),
           "The tasks that the heuristic's trunk learns. Default: all");
  p.option("--candidates", o.candidates, whole(2, 10'000), "The most places that it tries for a task. Default: 10");
  p.option("--rounds", o.rounds, whole(1, 10), "Each keeps the best third of them. Default: 2");
  p.option("--effort", o.effort, real(0, 1000),
           "For a task, in trainings of the backbone; 0 trains each candidate fully. Default: 1.2");
  p.option("--preset", preset_, choice({"paper"}), "The published settings, where you give no others");
}

BranchOptions BranchArguments::options(TrainRequest& request, bool is_decided) const {
  BranchOptions o = options_;
  for (const auto& [option, methods] : kMethodsOf) {
    // A file may hold the options of another method than the command line's.
    const auto is_typed = [typed = parser_.typed()](const std::string& name) {
      return std::ranges::count(typed, name) > 0;
    };
    if (parser_.word_of(option) && (is_typed(option) || !is_typed("--method")) && !applies(option, o.method))
      throw InputError("{} has no effect with --method {}", option,
                       BranchOptions::kMethodNames.at(static_cast<int>(o.method)));
  }
  if (!applies("--upper", o.method)) o.limits = {};
  o.trunk_learns_all = !trunk_first_;
  if (preset_) {
    const auto set = [&](const char* option, auto& value, auto published) {
      if (!parser_.word_of(option)) value = published;
    };
    set("--trunk", o.trunk_learns_all, false);
    set("--candidates", o.candidates, kMaxElements);
    set("--rounds", o.rounds, 1);
    set("--effort", o.effort, 0);
    set("--predictor", o.predictor, RegressorKind::tree);
    wish_as_the_branching_paper(request.wishes);
  }
  o.green = experience_.green;
  o.budget = request.wishes.budget;
  o.resumes = request.resumes;
  o.dataset = {name_of_dataset(request.data)};
  constexpr double kRoomForABranch = 0.25;
  request.wishes.growth_per_task = o.method == Method::separate ? 1 : o.method == Method::shared ? 0 : kRoomForABranch;
  if (o.method == Method::predictive) o.experience = is_decided ? shipped_trials() : experience_.trials(o.dataset[0]);
  return o;
}

std::string BranchArguments::settings() const {
  std::string text;
  for (const std::string option :
       {"method", "green", "lower", "upper", "predictor", "trunk", "candidates", "rounds", "effort", "preset"}) {
    if (applies("--" + option, options_.method)) text += parser_.settings_of({option});
  }
  if (!experience_.files.empty() && applies("--trials", options_.method))
    text += fmt::format("trials = {}\n", to_text(fmt::format("{}", fmt::join(experience_.files, ","))));
  return text;
}

}  // namespace shohin::cli
