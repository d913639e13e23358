#include "shohin/nas/branches/trial_table.h"

#include "shohin/model/file.h"
#include "shohin/nas/trial_store.h"

namespace shohin {

extern const std::span<const std::uint8_t> kShippedTrials;  // The build embeds it.

namespace {

/// Calls `visit(name, field)` for each column that is read as well as written.
template <class Trial, class Visit>
void for_each_column(Trial& trial, Visit visit) {
  visit("dataset", trial.dataset);
  visit("search", trial.search);
  visit("task", trial.task);
  visit("parent", trial.parent);
  visit("fork", trial.fork);
  visit("layers", trial.layers);
  for (std::size_t i = 0; i < trial.features.size(); ++i) visit(BranchTrial::kFeatureNames[i], trial.features[i]);
  visit("params", trial.cost.params);
  visit("macs", trial.cost.macs);
  visit("rounds", trial.rounds);
  visit("accuracy", trial.accuracy);
  visit("relief", trial.relief);
  visit("gain", trial.gain);
  visit("chosen", trial.chosen);
}

TrialRow stored_row_of(const BranchTrial& trial) {
  TrialRow row;
  for_each_column(trial, [&](const char* name, const auto& field) { row.put(name, field); });
  return row;
}

TrialRow row_of(const BranchTrial& trial, double green) {
  TrialRow row = stored_row_of(trial);
  row.put("goodness", trial.measured_goodness(green));
  row.put("name", trial.name());
  return row;
}

TrialRows rows_of(const std::vector<BranchTrial>& trials, double green) {
  TrialRows rows;
  for (const BranchTrial& trial : trials) rows.push_back(row_of(trial, green));
  return rows;
}

std::vector<BranchTrial> trials_in(const Table& table, const std::string& file) {
  std::vector<BranchTrial> trials;
  for (const TrialRow& row : rows_from_table(table, file, stored_row_of({})))
    for_each_column(trials.emplace_back(), [&](const char* name, auto& field) { row.take(name, field); });
  return trials;
}

}  // namespace

std::string to_csv(const std::vector<BranchTrial>& trials, double green) {
  return to_csv(rows_of(trials, green), row_of({}, green));
}

std::string to_json(const std::vector<BranchTrial>& trials, double green) { return to_json(rows_of(trials, green)); }

std::vector<BranchTrial> read_trials(const std::filesystem::path& path) {
  Problems notes;
  return trials_in(Table::read_csv(path, notes), path);
}

std::vector<BranchTrial> shipped_trials() {
  const std::string name = "the built-in trials";
  return trials_in(Table::from_csv(as_text(kShippedTrials), name), name);
}

}  // namespace shohin
