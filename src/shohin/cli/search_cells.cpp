#include "shohin/cli/budget_options.h"
#include "shohin/cli/cell_options.h"
#include "shohin/cli/footprint_options.h"
#include "shohin/cli/interrupts.h"
#include "shohin/cli/output.h"
#include "shohin/cli/progress.h"
#include "shohin/cli/run_place.h"
#include "shohin/nas/cells/conclusion.h"
#include "shohin/nas/cells/measurement.h"
#include "shohin/nas/cells/report.h"

namespace shohin::cli {
namespace {

namespace fs = std::filesystem;

Json json_of(const CellResult& result, const std::vector<CellTrial>& front, const fs::path& run) {
  return {{"board", result.board},
          {"trials", Json::parse(to_json(result, result.trials, run))},
          {"front", Json::parse(to_json(result, front, run))}};
}

void print_front(const CellResult& result, const std::vector<CellTrial>& front, const fs::path& folder) {
  print_table(trial_rows(result, front), 1);
  fmt::print("\nboard   {}\nfront   {}\nreport  {}\nbest    {}\n", printable(result.board),
             printable((folder / kFrontFile).string()), printable((folder / RunFolder::kReportFile).string()),
             printable(result.name_of(best_of(front))));
}

}  // namespace

void search_cells_command(Arguments arguments) {
  Parser parser("search cells",
                "Finds the best trade-offs between accuracy, size, latency and power among networks of cells.",
                "  shohin search cells cifar10/ --time 30m\n"
                "  shohin search cells photos/ --time 1h --target board.json --max-latency 15ms\n"
                "  shohin search cells cifar10/ --preset paper --list\n"
                "  shohin search cells --resume runs/1");
  TrainOptions train_options(parser, TrainOptions::Network::searched);
  CellArguments cell_arguments(parser);
  FootprintArguments footprint_arguments(parser);
  bool lists = false;
  parser.flag("--list", lists, "List the networks, or the first ones of a free space, and train nothing");
  RunPlace place(parser);
  parser.parse(arguments);
  TrainRequest request = train_options.request();
  if (lists && (parser.word_of("--out") || parser.word_of("--resume")))
    throw InputError("--list writes no run; leave out --out and --resume");
  if (!lists) place.check(request);
  const CellOptions options = cell_arguments.options(request);

  Session session(request, parser.open_device());
  const CellSearch search(session, options);
  if (lists) {
    const CellResult listed = search.list();
    return parser.json() ? print_json(json_of(listed, {}, "")) : print_table(trial_rows(listed, listed.trials), 1);
  }
  if (!request.resumes) search.require_budget();
  session.describe_network_as(search.description());
  const RunFolder& folder = place.begin(
      session, train_options.settings_of(session) + cell_arguments.settings(options) + footprint_arguments.settings());
  ProgressDisplay display(ProgressDisplay::Epochs::hidden);
  Workshop workshop(session, folder, display, was_interrupted, footprint_arguments.energy(session));
  session.count_earlier(workshop.earlier_cost().seconds);
  if (session.ranks().leads()) folder.write_splits(session.dataset());
  const CellResult result = [&] {
    try {
      return search.run(workshop);
    } catch (const SearchStopped&) {
      place.stop();
    }
  }();
  if (!session.ranks().leads()) return;

  const auto [front, evaluation, footprint] = conclude(result, workshop, options.budget, footprint_arguments.factors());
  if (parser.json()) {
    Json json = json_of(result, front, folder.path());
    json.update(json_of_evaluation(folder / RunFolder::kModelFile, evaluation));
    json["search"] = json_of(footprint);
    return print_json(json);
  }
  print_front(result, front, folder.path());
  fmt::print("\n");
  print_table(summary_rows(evaluation.scores), 2);
  fmt::print("\nsplit   {}\nmodel   {}\n", evaluation.split, printable((folder / RunFolder::kModelFile).string()));
  for (const auto& [name, value] : footprint.description()) fmt::print("{:8}{}\n", name, printable(value));
}

void search_front_command(Arguments arguments) {
  Parser parser(
      "search front",
      "Measures the models of a search for cells on this machine, and rebuilds their front. It needs no data.",
      "  shohin search front runs/1\n"
      "  shohin search front runs/1 --max-latency 15ms --threads 4\n"
      "  shohin search front runs/1 --target board.json");
  std::string run;
  std::string out;
  Budget budget;
  parser.positional("run", run, "The folder of `shohin search cells`");
  declare_budget(parser, budget);
  parser.option("--out", out, text("DIR"),
                "A new folder for the front and its report. Default: the next of RUN/fronts/1, 2, ...");
  parser.default_to_one_thread();
  parser.parse(arguments);
  if (!parser.word_of("--target")) budget.board = Board(parser.open_device());
  for (const char* option : {"--threads", "--device", "--isa"}) {
    if (parser.word_of("--target") && parser.word_of(option))
      throw InputError("{} has no effect with --target", option);
  }
  require_new_or_empty(out, "--out");

  CellResult result = load_result(run);
  measure_models(result, run, budget.board, {});
  std::erase_if(result.trials,
                [](const CellTrial& t) { return !t.has_model(); });  // Their timings are another board's.
  const std::vector<CellTrial> front = front_within(result, budget, run);
  const fs::path folder = create_folder(out, fs::path(run) / "fronts");
  write_front(result, front, run, folder);
  const std::string model = fs::path(run) / best_of(front).model_file();
  if (parser.json()) {
    Json json = json_of(result, front, run);
    json["model"] = model;
    return print_json(json);
  }
  print_front(result, front, folder);
  fmt::print("model   {}\n", printable(model));
}

}  // namespace shohin::cli
