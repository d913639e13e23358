#include "shohin/nas/cells/trial.h"

#include <algorithm>

#include "shohin/model/json.h"
#include "shohin/nas/pareto.h"
#include "shohin/nas/trial_store.h"
#include "shohin/train/run_folder.h"

namespace shohin {
namespace {

namespace fs = std::filesystem;

constexpr const char* kFormatKey = "shohin.cells";
constexpr int kFormat = 1;

template <class T>
std::optional<T> when(bool known, T value) {
  return known ? std::optional(std::move(value)) : std::nullopt;
}

TrialRow row_of(const CellResult& result, const CellTrial& t, const fs::path& run) {
  const bool timed = t.demands.seconds > 0;
  const Reading watts = t.watts.value_or(Reading());
  TrialRow row;
  row.put("name", result.name_of(t));
  row.put("stage", CellTrial::kStageNames.at(static_cast<std::size_t>(t.stage)));
  row.put(result.metric, t.merit);
  row.put("params", t.demands.params);
  row.put("macs", t.demands.macs);
  row.put("memory_bytes", when(t.demands.bytes > 0, static_cast<Index>(t.demands.bytes)));
  row.put("latency_ms", when(timed, 1e3 * t.demands.seconds));
  row.put("latency_deviation_ms", when(t.latency_deviation > 0, 1e3 * t.latency_deviation));
  row.put("latency_basis", when(timed, result.basis));
  row.put("watts", when(t.watts.has_value(), watts.mean));
  row.put("watts_deviation", when(t.watts.has_value(), watts.deviation));
  row.put("seconds", t.seconds);
  row.put("model", when(t.has_model(), (run / t.model_file()).lexically_normal().string()));
  row.put("failure", when(!t.failure.empty(), t.failure));
  return row;
}

TrialRows rows_of(const CellResult& result, const std::vector<CellTrial>& trials, const fs::path& run) {
  TrialRows rows;
  for (const CellTrial& trial : trials) rows.push_back(row_of(result, trial, run));
  return rows;
}

CellTrial trial_from(const TrialRow& row, const CellResult& result) {
  const auto number = [&](const char* column) { return row.get<std::optional<double>>(column).value_or(0); };
  const auto name = row.get<std::string>("name");
  const auto* stage = std::ranges::find(CellTrial::kStageNames, row.get<std::string>("stage"));
  if (stage == CellTrial::kStageNames.end()) throw InputError("{} is at an unknown stage", name);
  CellTrial t{.composition = Composition::parse(name.substr(name.rfind(':') + 1)),
              .stage = static_cast<CellTrial::Stage>(stage - CellTrial::kStageNames.begin()),
              .demands = {row.get<Index>("params"), row.get<Index>("macs"), number("latency_ms") / 1e3,
                          static_cast<std::size_t>(std::max(0.0, number("memory_bytes")))},
              .latency_deviation = number("latency_deviation_ms") / 1e3,
              .merit = row.get<std::optional<double>>(result.metric),
              .seconds = number("seconds"),
              .failure = row.get<std::string>("failure")};
  if (row.get<std::optional<double>>("watts")) t.watts = {number("watts"), number("watts_deviation")};
  return t;
}

}  // namespace

fs::path CellTrial::model_file() const {
  return fs::path(RunFolder::kModelsFolder) / (composition.to_string() + ".safetensors");
}

std::vector<CellTrial> CellResult::front(const Budget& budget) const {
  std::vector<CellTrial> models = trials;
  std::erase_if(models, [&](const CellTrial& t) { return !t.has_model() || budget.load(t.demands) > 1; });
  std::ranges::stable_sort(models, {}, [](const CellTrial& t) { return t.demands.seconds; });
  const bool has_power = std::ranges::all_of(models, [](const CellTrial& t) { return t.watts.has_value(); });
  std::vector<Objectives> points;
  for (const CellTrial& t : models) {
    points.push_back({-t.merit.value_or(0), static_cast<double>(t.demands.params), t.demands.seconds,
                      has_power ? t.watts.value_or(Reading()).mean : 0});
  }
  std::vector<CellTrial> front;
  for (const std::size_t i : pareto_front(points)) front.push_back(models[i]);
  return front;
}

const CellTrial& best_of(const std::vector<CellTrial>& front) {
  return *std::ranges::max_element(front, {}, &CellTrial::merit);
}

std::string to_json(const CellResult& result, const std::vector<CellTrial>& trials, const fs::path& run) {
  return to_json(rows_of(result, trials, run));
}

std::vector<CellTrial> trials_from_json(const CellResult& result, std::string_view text) {
  std::vector<CellTrial> trials;
  for (const TrialRow& row : rows_from_json(text)) trials.push_back(trial_from(row, result));
  return trials;
}

std::string to_csv(const CellResult& result, const std::vector<CellTrial>& trials, const fs::path& run) {
  return to_csv(rows_of(result, trials, run), row_of(result, {}, run));
}

void save_result(const CellResult& r, const fs::path& folder) {
  const Json json{{kFormatKey, kFormat}, {"family", r.family}, {"metric", r.metric},
                  {"board", r.board},    {"basis", r.basis},   {"trials", Json::parse(to_json(r, r.trials, ""))}};
  write_file_atomically(folder / kCellResultFile, to_text(json, 1) + '\n');
  write_file_atomically(folder / RunFolder::kTrialsFile, to_csv(r, r.trials, ""));
}

CellResult load_result(const fs::path& folder) {
  const fs::path file = folder / kCellResultFile;
  if (std::error_code error; !fs::exists(file, error))
    throw InputError("{} holds no search for cells: it has no {}", folder.string(), kCellResultFile);
  return read_json_file(file, [](const Json& json) {
    if (json.at(kFormatKey) != kFormat) throw InputError("it is of a newer Shohin");
    CellResult result{json.at("family"), json.at("metric"), json.at("board"), json.at("basis")};
    result.trials = trials_from_json(result, to_text(json.at("trials")));
    return result;
  });
}

}  // namespace shohin
