#include "shohin/nas/cells/trial.h"

#include <algorithm>

#include "shohin/model/json.h"
#include "shohin/nas/pareto.h"
#include "shohin/report/csv.h"
#include "shohin/train/run_folder.h"

namespace shohin {
namespace {

namespace fs = std::filesystem;
using Row = nlohmann::ordered_json;

constexpr const char* kFormatKey = "shohin.cells";
constexpr int kFormat = 1;

Row row_of(const CellResult& result, const CellTrial& t, const fs::path& run) {
  const auto when = [](bool known, const auto& value) { return known ? Row(value) : Row(); };
  const bool timed = t.demands.seconds > 0;
  const Reading watts = t.watts.value_or(Reading());
  return {{"name", result.name_of(t)},
          {"stage", CellTrial::kStageNames.at(static_cast<std::size_t>(t.stage))},
          {result.metric, when(t.merit.has_value(), t.merit.value_or(0))},
          {"params", t.demands.params},
          {"macs", t.demands.macs},
          {"memory_bytes", when(t.demands.bytes > 0, t.demands.bytes)},
          {"latency_ms", when(timed, 1e3 * t.demands.seconds)},
          {"latency_deviation_ms", when(t.latency_deviation > 0, 1e3 * t.latency_deviation)},
          {"latency_basis", when(timed, result.basis)},
          {"watts", when(t.watts.has_value(), watts.mean)},
          {"watts_deviation", when(t.watts.has_value(), watts.deviation)},
          {"seconds", t.seconds},
          {"model", when(t.has_model(), (run / t.model_file()).lexically_normal().string())},
          {"failure", when(!t.failure.empty(), t.failure)}};
}

CellTrial trial_from(const Json& row, const CellResult& result) {
  const auto number = [&](const std::string& key) { return row.at(key).is_null() ? 0 : row.at(key).get<double>(); };
  const std::string name = row.at("name");
  const auto* stage = std::ranges::find(CellTrial::kStageNames, row.at("stage").get<std::string>());
  if (stage == CellTrial::kStageNames.end()) throw InputError("{} is at an unknown stage", name);
  CellTrial t{.composition = Composition::parse(name.substr(name.rfind(':') + 1)),
              .stage = static_cast<CellTrial::Stage>(stage - CellTrial::kStageNames.begin()),
              .demands = {row.at("params"), row.at("macs"), number("latency_ms") / 1e3,
                          row.at("memory_bytes").is_null() ? 0 : row.at("memory_bytes").get<std::size_t>()},
              .latency_deviation = number("latency_deviation_ms") / 1e3,
              .seconds = row.at("seconds")};
  if (!row.at(result.metric).is_null()) t.merit = number(result.metric);
  if (!row.at("watts").is_null()) t.watts = {number("watts"), number("watts_deviation")};
  if (!row.at("failure").is_null()) t.failure = row.at("failure");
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
  Json rows = Json::array();
  for (const CellTrial& trial : trials) rows.push_back(Json(row_of(result, trial, run)));
  return to_text(rows);
}

std::vector<CellTrial> trials_from_json(const CellResult& result, std::string_view text) {
  return read_json(text, [&](const Json& rows) {
    std::vector<CellTrial> trials;
    for (const Json& row : rows) trials.push_back(trial_from(row, result));
    return trials;
  });
}

std::string to_csv(const CellResult& result, const std::vector<CellTrial>& trials, const fs::path& run) {
  const Row header = row_of(result, {}, run);
  std::vector<std::string> cells;
  for (const auto& item : header.items()) cells.push_back(item.key());
  std::string text = csv_row(cells);
  for (const CellTrial& trial : trials) {
    cells.clear();
    for (const Row& cell : row_of(result, trial, run)) {
      cells.push_back(cell.is_null()           ? ""
                      : cell.is_string()       ? cell.get<std::string>()
                      : cell.is_number_float() ? fmt::format("{:.6g}", cell.get<double>())
                                               : cell.dump());
    }
    text += csv_row(cells);
  }
  return text;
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
    for (const Json& row : json.at("trials")) result.trials.push_back(trial_from(row, result));
    return result;
  });
}

}  // namespace shohin
