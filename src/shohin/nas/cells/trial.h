// What a search for cells has tried, and the front that this gives.
#pragma once

#include <filesystem>

#include "shohin/nn/composition.h"
#include "shohin/train/benchmark.h"
#include "shohin/train/budget.h"

namespace shohin {

/// One training. A composition may have a brief one and a full one.
struct CellTrial {
  enum class Stage : std::uint8_t { over_budget, brief, full };
  static constexpr std::array kStageNames{"over budget", "brief", "full"};

  Composition composition;
  Stage stage = Stage::full;
  Demands demands;
  double latency_deviation = 0;  // Between runs, in seconds, once the search has ended.
  std::optional<Reading> watts;
  std::optional<double> merit;  // On `val`. Empty unless it was trained without failing.
  double seconds = 0;           // That the training took or, while it is under way, may take.
  std::string failure;

  bool is_under_way() const { return stage != Stage::over_budget && !merit && failure.empty(); }
  bool has_model() const { return stage == Stage::full && merit; }
  std::string checkpoint_name() const { return composition.to_string() + (stage == Stage::brief ? "-brief" : ""); }
  /// From the run folder.
  std::filesystem::path model_file() const;
};

struct CellResult {
  std::string family;  // What comes before a composition in a zoo name: "snas:".
  std::string metric;  // What the merit is: "accuracy", or "merit" for a mix.
  std::string board, basis;
  std::vector<CellTrial> trials;

  std::string name_of(const CellTrial& trial) const { return family + trial.composition.to_string(); }

  /// The models within the budget that no other beats in merit, parameters, latency and, if all have one, power. The
  /// fastest comes first.
  std::vector<CellTrial> front(const Budget& = {}) const;
};

/// The one with the most merit, of at least one.
const CellTrial& best_of(const std::vector<CellTrial>& front);

inline constexpr std::string_view kCellResultFile = "trials.json";

/// Writes that file, and the same as CSV.
void save_result(const CellResult&, const std::filesystem::path& folder);
/// Throws an InputError that names the file.
CellResult load_result(const std::filesystem::path& folder);

/// One JSON list. Paths to models start with `run`.
std::string to_json(const CellResult&, const std::vector<CellTrial>&, const std::filesystem::path& run);
/// Reads such a list.
std::vector<CellTrial> trials_from_json(const CellResult&, std::string_view);
std::string to_csv(const CellResult&, const std::vector<CellTrial>&, const std::filesystem::path& run);

}  // namespace shohin
