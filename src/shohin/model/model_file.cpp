#include "shohin/model/model_file.h"

#include "shohin/core/random.h"
#include "shohin/model/graph_format.h"
#include "shohin/model/json.h"
#include "shohin/model/metadata_format.h"

namespace shohin {
namespace {

const std::string& field(const Safetensors::Metadata& metadata, const std::string& key) {
  const auto found = metadata.find(key);
  if (found == metadata.end()) throw InputError("it has no '{}' in its metadata, so it is not a Shohin model", key);
  return found->second;
}

void check_version(const Safetensors::Metadata& metadata) {
  const std::string& version = field(metadata, "shohin.format");
  if (version == std::to_string(kModelFormatVersion)) return;
  throw VersionError("it has format version {}, and this Shohin reads version {}; use a newer Shohin", version,
                     kModelFormatVersion);
}

/// Covers the contents, not the container, so other tools may reorder the file or add metadata.
std::string checksum(const Safetensors& file) {
  std::string all;
  for (const char* key : {"shohin.preprocessing", "shohin.tasks", "shohin.training", "shohin.graph"})
    all += std::to_string(digest(field(file.metadata, key)));
  std::vector<std::span<const std::uint8_t>> tensors;
  for (const auto& [name, entry] : file.tensors)
    tensors.emplace_back(reinterpret_cast<const std::uint8_t*>(entry.floats().data()), entry.floats().size_bytes());
  for (const std::uint64_t one : digests(tensors)) all += std::to_string(one);
  return fmt::format("{:016x}", digest(all));
}

std::string write_preprocessing(const Preprocessing& p) {
  return to_text({{"width", p.size.width},
                  {"height", p.size.height},
                  {"channels", p.channels},
                  {"resize", p.letterbox ? "letterbox" : "stretch"},
                  {"mean", p.normalisation.mean},
                  {"std", p.normalisation.std}});
}

Preprocessing read_preprocessing(const Json& json) {
  Preprocessing p{{json.at("width"), json.at("height")},
                  json.at("channels"),
                  {json.at("mean"), json.at("std")},
                  is_letterbox(json.at("resize").get<std::string>())};
  p.check();
  return p;
}

std::string write_tasks(const std::vector<Task>& tasks) {
  Json list = Json::array();
  for (const Task& task : tasks) {
    list.push_back({{"name", task.name}, {"kind", task.kind_name()}});
    if (task.has_classes()) list.back()["classes"] = task.classes;
    if (task.kind == Task::Kind::dense_regression) list.back()["channels"] = task.channels;
    if (task.has_boxes()) list.back()["suppression"] = write_suppression(task.suppression);
  }
  return to_text(list);
}

std::vector<Task> read_tasks(const Json& list) {
  std::vector<Task> tasks;
  for (const Json& task : list) {
    tasks.push_back({task.at("name"), task.value("classes", Json::array()),
                     task_kind_named(task.at("kind").get<std::string>()), task.value("channels", Index{1})});
    if (tasks.back().has_boxes()) tasks.back().suppression = read_suppression(task.at("suppression"));
  }
  return tasks;
}

}  // namespace

Task::Kind task_kind_named(std::string_view name) {
  const auto* kind = std::ranges::find(Task::kKindNames, name);
  if (kind == Task::kKindNames.end())
    throw VersionError("one of its tasks is of a kind unknown to this version; use a newer Shohin");
  return static_cast<Task::Kind>(kind - Task::kKindNames.begin());
}

Bytes encode(const Model& model) {
  model.check();
  Safetensors file;
  file.metadata = {{"shohin.format", std::to_string(kModelFormatVersion)},
                   {"shohin.architecture", model.architecture},
                   {"shohin.preprocessing", write_preprocessing(model.preprocessing)},
                   {"shohin.tasks", write_tasks(model.tasks)},
                   {"shohin.training", to_text(write_cut(model.cut))},
                   {"shohin.graph", write_graph(model.network, file)}};
  file.metadata.emplace("shohin.checksum", checksum(file));
  return encode(file);
}

Model decode_model(std::span<const std::uint8_t> bytes, Weights weights, std::size_t memory_limit) {
  Safetensors file =
      decode_safetensors(bytes, {.borrow = weights == Weights::borrowed, .check_metadata = check_version});
  if (field(file.metadata, "shohin.checksum") != checksum(file))
    throw InputError("its contents do not match its checksum; copy it again");
  Model model{.architecture = field(file.metadata, "shohin.architecture"),
              .preprocessing = read_json(field(file.metadata, "shohin.preprocessing"), read_preprocessing),
              .tasks = read_json(field(file.metadata, "shohin.tasks"), read_tasks),
              .cut = read_json(field(file.metadata, "shohin.training"), read_cut)};
  const Preprocessing& p = model.preprocessing;
  model.network =
      read_graph(field(file.metadata, "shohin.graph"), {input("images", {1, p.channels, p.size.height, p.size.width})},
                 file, {memory_limit, weights == Weights::copied});
  model.check();
  return model;
}

void save_model(const Model& model, const std::filesystem::path& path) { write_file_atomically(path, encode(model)); }

Model load_model(const std::filesystem::path& path) {
  const MappedFile file(path, kLargestModelFile);
  try {
    return decode_model(file.bytes());
  } catch (const InputError& error) {
    throw InputError("{}: {}", path.string(), error.what());
  }
}

}  // namespace shohin
