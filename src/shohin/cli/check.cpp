#include "shohin/cli/output.h"
#include "shohin/cli/train_options.h"
#include "shohin/datasets/check/check_report.h"

namespace shohin::cli {
namespace {

Json to_json(const Dataset& dataset, const std::vector<Balance>& balances) {
  Json result{{"format", dataset.format}, {"problems", Json::array()}};
  for (const Split split : {kTrain, kVal, kTest})
    result["splits"][kSplitNames.at(split)] = dataset.splits[split].size();
  for (std::size_t t = 0; const Task& task : dataset.tasks) {
    Json entry{{"name", task.name}, {"kind", task.kind_name()}, {"classes", task.classes}};
    for (const Split split : {kTrain, kVal, kTest}) {
      entry["labelled"][kSplitNames.at(split)] = balances[t][split].known;
      entry["counts"][kSplitNames.at(split)] = balances[t][split].classes;
    }
    result["tasks"].push_back(std::move(entry));
    ++t;
  }
  for (const Problem& problem : dataset.problems.all()) {
    result["problems"].push_back({{"file", problem.place.file},
                                  {"line", problem.place.line > 0 ? Json(problem.place.line) : Json()},
                                  {"message", problem.message},
                                  {"severity", problem.severity()}});
  }
  return result;
}

void print_findings(const Dataset& dataset, const std::vector<Balance>& balances) {
  constexpr Index kMostOfAKind = 5;
  const auto count = [&](Split split) { return grouped(std::ssize(dataset.splits[split])); };
  fmt::print("format  {}\nimages  {} train, {} val, {} test\n\n", dataset.format, count(kTrain), count(kVal),
             count(kTest));
  for (std::size_t t = 0; t < balances.size(); ++t) {
    print_table(balance_rows(dataset.tasks[t], balances[t]), 1);
    fmt::print("\n");
  }
  for (const Problem& problem : dataset.problems.abridged(kMostOfAKind))
    fmt::print("{}: {}\n", problem.severity(), printable(problem.to_string()));
  const Index errors = dataset.problems.errors();
  fmt::print("{} error(s), {} note(s)\n", grouped(errors), grouped(std::ssize(dataset.problems.all()) - errors));
}

}  // namespace

void check_command(Arguments arguments) {
  Parser parser("check", "Reads and decodes a whole dataset, and says what is in it and what is wrong with it.",
                "  shohin check photos/\n"
                "  shohin check labels.csv --tasks age:regression,gender --group patient\n"
                "  shohin check data.yaml --out checked");
  std::string data;
  std::string out;
  DataOptions options;
  std::optional<std::string> group;
  std::optional<double> val_fraction;
  declare_data_options(parser, data, options.tasks, group, val_fraction);
  parser.option("--out", out, text("DIR"),
                "Write report.html, with a contact sheet, and problems.csv into this folder");
  parser.parse(arguments);
  if (!out.empty()) require_new_or_empty(out, "--out"), require_outside(out, data, "--out");
  options.cut = {val_fraction.value_or(options.cut.val_fraction), group.value_or("")};
  options.threads = parser.threads();

  Dataset dataset = read_dataset(data, options);
  if (val_fraction && dataset.has_own_val)
    throw InputError("{}: it has its own val split; leave out --val-fraction", data);
  const std::vector<Balance> balances = inspect(dataset, options.threads);
  const std::filesystem::path report = std::filesystem::path(out) / RunFolder::kReportFile;
  if (!out.empty()) {
    std::filesystem::create_directories(out);
    write_file_atomically(report, check_page(data, dataset, balances));
    write_file_atomically(report.parent_path() / "problems.csv", problems_csv(dataset.problems));
  }
  if (parser.json()) {
    print_json(to_json(dataset, balances));
  } else {
    print_findings(dataset, balances);
    fmt::print("{}\n", out.empty() ? "--out DIR writes the full list, and a contact sheet"
                                   : "see " + printable(report.string()));
  }
  std::fflush(stdout);
  if (const Index errors = dataset.problems.errors()) throw InputError("the data has {} error(s)", errors);
}

}  // namespace shohin::cli
