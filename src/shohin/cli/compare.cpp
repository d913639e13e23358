#include <algorithm>

#include "shohin/cli/output.h"
#include "shohin/cli/train_options.h"
#include "shohin/train/model_costs.h"

namespace shohin::cli {
namespace {

/// What a finished run scored on its own data.
Json saved_scores(const ModelSource& source) {
  const std::filesystem::path file = std::filesystem::path(source.name) / RunFolder::kScoresFile;
  if (std::error_code error; !std::filesystem::exists(file, error)) return Json::object();
  return read_json_file(file, [](const Json& json) {
    return Json{{"split", json.at("split")}, {"images", json.at("images")}, {"metrics", json.at("metrics")}};
  });
}

/// A row for each property, in the order in which they first come up, and a column for each model.
class Comparison {
 public:
  explicit Comparison(const std::vector<std::string>& names) : rows_{names} { rows_[0].insert(rows_[0].begin(), ""); }

  void add(std::size_t column, const Json& model) {
    const auto set = [&](const std::string& name, const std::string& value) { row(name)[column + 1] = value; };
    set("architecture", model["architecture"]);
    set("input", fmt::format("{}x{}", Index{model["input"][3]}, Index{model["input"][2]}));
    set("parameters", grouped(model["params"]));
    set("  not zero", grouped(model["nonzero_params"]));
    set("MACs", grouped(model["macs"]));
    set("  without zeros", grouped(model["nonzero_macs"]));
    set("file", model.contains("file_bytes") ? grouped(model["file_bytes"].get<Index>() / 1024) + " KB" : "");
    set("one image", fmt::format("{:.3g} ms", model["median_ms"].get<double>()));
    if (!model.contains("metrics")) return;
    set("scored on", fmt::format("{} of {}", grouped(model["images"]), model["split"].get<std::string>()));
    for (const auto& [task, metrics] : model["metrics"].items()) {
      for (const std::string name : {"miou", "accuracy", "mae", "map50", "map", "precision", "recall", "f1"}) {
        if (metrics.contains(name) && metrics[name].is_number())
          set(fmt::format("{} {}", task, name), Metric{name, metrics[name], name != "mae"}.to_string());
      }
    }
  }

  void print() const { print_table(rows_, 1); }

 private:
  std::vector<std::string>& row(const std::string& name) {
    const auto found = std::ranges::find(rows_, name, [](const auto& cells) { return cells[0]; });
    if (found != rows_.end()) return *found;
    rows_.emplace_back(rows_[0].size())[0] = name;
    return rows_.back();
  }

  std::vector<std::vector<std::string>> rows_;
};

}  // namespace

void compare_command(Arguments arguments) {
  Parser parser("compare", "Sets models side by side: their size, their speed on this machine and their scores.",
                "  shohin compare runs/1 runs/2 mobilenet:0.5\n"
                "  shohin compare runs/1 tuned.onnx --data photos/ --split val");
  std::vector<std::string> names;
  std::string data;
  std::string split;
  CacheOptions cache;
  parser.positional("models", names, "Model files, run folders, .onnx files or zoo names");
  parser.option("--data", data, text("DATA"), "Score them on this. Default: show what each run folder scored");
  declare_split(parser, split);
  declare_cache_options(parser, cache);
  parser.parse(arguments);
  for (const char* option : {"--split", "--data-memory", "--cache"}) {
    if (data.empty() && parser.word_of(option)) throw InputError("{} needs --data", option);
  }
  cache = checked_cache_options(parser, cache, data);

  const std::vector<ModelSource> sources(names.begin(), names.end());
  const DevicePtr device = parser.open_device();
  Json models = Json::array();
  Comparison comparison(names);
  for (const ModelSource& source : sources) {
    Json json = Json::parse(to_json(measure_costs(source, {}, device)));
    json["model"] = source.zoo ? source.name : source.file.string();
    if (data.empty() || source.zoo) {
      json.update(saved_scores(source));
    } else {
      const Model model = source.load_trained();
      model.require_answers();
      Dataset dataset = open_for_scoring(model, data, split, parser.threads());
      print_notes(dataset);
      json.update(Json::parse(to_json(evaluate(model, std::move(dataset), split, device, cache))));
    }
    comparison.add(models.size(), json);
    models.push_back(json);
  }
  parser.json() ? print_json({{"models", models}}) : comparison.print();
}

}  // namespace shohin::cli
