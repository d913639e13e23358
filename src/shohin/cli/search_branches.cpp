#include "shohin/cli/branch_options.h"
#include "shohin/cli/footprint_options.h"
#include "shohin/cli/interrupts.h"
#include "shohin/cli/output.h"
#include "shohin/cli/progress.h"
#include "shohin/cli/run_place.h"
#include "shohin/nas/branches/gain_predictor.h"
#include "shohin/nas/branches/report.h"
#include "shohin/nas/branches/tree_network.h"
#include "shohin/nas/branches/trial_table.h"

namespace shohin::cli {
namespace {

Json json_of_search(const BranchResult& result, double green, const Footprint& footprint) {
  return {{"params", result.tree.cost().params},
          {"macs", result.tree.cost().macs},
          {"search", json_of(footprint)},
          {"trials", Json::parse(to_json(result.trials, green))}};
}

}  // namespace

void search_branches_command(Arguments arguments) {
  Parser parser("search branches", "Finds where each task should leave a shared network, and trains that tree.",
                "  shohin search branches builtin:digit-tasks\n"
                "  shohin search branches faces.csv --tasks gender,age --model mobilenet:0.25 --max-macs 5M\n"
                "  shohin search branches faces.csv --method heuristic --green 0.05 --time 1h\n"
                "  shohin search branches --resume runs/1");
  TrainOptions train_options(parser);
  BranchArguments branch_arguments(parser);
  FootprintArguments footprint_arguments(parser);
  RunPlace place(parser);
  parser.parse(arguments);
  TrainRequest request = train_options.request();
  place.check(request);
  BranchOptions options = branch_arguments.options(request, place.resumes_with(RunFolder::kTrialsFile));

  Session session(request, parser.open_device());
  options.dataset.push_back(session.dataset().format);
  const Backbone backbone(session.model());
  check_branch_search(backbone, session, options);
  const RunFolder& folder = place.begin(
      session, train_options.settings_of(session) + branch_arguments.settings() + footprint_arguments.settings());
  const BranchResult result = [&] {
    try {
      ProgressDisplay display;
      Workshop workshop(session, folder, display, was_interrupted, footprint_arguments.energy(session));
      session.count_earlier(workshop.earlier_cost().seconds);
      return search_branches(backbone, workshop, options);
    } catch (const SearchStopped&) {
      place.stop();
    }
  }();

  const Footprint footprint(result.cost, footprint_arguments.factors());
  session.use_network(TreeNetwork(result.tree).graph(), branch_sections(result, options.green, footprint));
  fmt::print(stderr, "training the tree\n");
  const std::optional<Evaluation> evaluation = place.train(session);
  if (!evaluation) return;
  if (parser.json()) {
    Json json = json_of_search(result, options.green, footprint);
    json.update(json_of_evaluation(folder / RunFolder::kModelFile, *evaluation));
    return print_json(json);
  }
  print_table(tree_rows(result.tree), 3);
  fmt::print("\n");
  print_evaluation(folder / RunFolder::kModelFile, *evaluation, false);
  fmt::print("report  {}\n", printable((folder / RunFolder::kReportFile).string()));
  for (const auto& [name, value] : footprint.description()) fmt::print("{:8}{}\n", name, printable(value));
}

void search_predictors_command(Arguments arguments) {
  Parser parser("search predictors", "Scores the predictors of `search branches`, leaving out each dataset in turn.",
                "  shohin search predictors\n"
                "  shohin search predictors --trials runs/1/trials.csv,runs/2/trials.csv");
  ExperienceArguments experience(parser);
  parser.parse(arguments);
  const std::vector<PredictorScore> scores = score_predictors(experience.trials(), experience.green);

  Json json;
  std::vector<std::vector<std::string>> rows{{"choice", "MAE", "MSE", "RMSE", "R2", "regret"}};
  for (const PredictorScore& score : scores) {
    Json entry{{"name", score.name}, {"regret", score.regret}, {"regrets", score.regrets}};
    std::vector<std::string>& row = rows.emplace_back(rows[0].size());
    if (const auto& e = score.errors) {
      entry.update({{"mae", e->mae}, {"mse", e->mse}, {"rmse", e->rmse}, {"r2", e->r2}});
      row = {"",
             fmt::format("{:.4f}", e->mae),
             fmt::format("{:.5f}", e->mse),
             fmt::format("{:.4f}", e->rmse),
             fmt::format("{:.2f}", e->r2),
             ""};
    }
    row.front() = score.name;
    row.back() = fmt::format("{:.4f}", score.regret);
    json["predictors"].push_back(entry);
  }
  parser.json() ? print_json(json) : print_table(rows, 1);
}

}  // namespace shohin::cli
