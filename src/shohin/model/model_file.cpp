#include "shohin/model/model_file.h"

#include "shohin/core/random.h"
#include "shohin/model/graph_format.h"
#include "shohin/model/json.h"

namespace shohin {
namespace {

constexpr std::size_t kLargestFile = std::size_t{4} << 30;
constexpr std::array kTaskKinds{"classification", "tensor"};

const std::string& field(const Safetensors& file, const std::string& key) {
  const auto found = file.metadata.find(key);
  if (found == file.metadata.end())
    throw InputError("it has no '{}' in its metadata, so it is not a Shohin model", key);
  return found->second;
}

/// Covers the contents, not the container, so other tools may reorder the file or add metadata.
std::string checksum(const Safetensors& file) {
  std::string digests;
  for (const char* key : {"shohin.preprocessing", "shohin.tasks", "shohin.training", "shohin.graph"})
    digests += std::to_string(digest(field(file, key)));
  for (const auto& [name, entry] : file.tensors) {
    digests += std::to_string(
        digest({reinterpret_cast<const std::uint8_t*>(entry.values.data()), entry.values.size() * sizeof(float)}));
  }
  return fmt::format("{:016x}", digest(digests));
}

std::string write_preprocessing(const Preprocessing& p) {
  return to_text({{"width", p.size.width},
                  {"height", p.size.height},
                  {"channels", p.channels},
                  {"resize", "stretch"},
                  {"mean", p.normalisation.mean},
                  {"std", p.normalisation.std}});
}

Preprocessing read_preprocessing(const Json& json) {
  if (json.at("resize") != "stretch") throw InputError("its way of resizing is unknown to this version");
  Preprocessing p{{json.at("width"), json.at("height")}, json.at("channels"), {json.at("mean"), json.at("std")}};
  p.check();
  return p;
}

std::string write_tasks(const std::vector<Task>& tasks) {
  Json list = Json::array();
  for (const Task& task : tasks) {
    list.push_back({{"name", task.name}, {"kind", kTaskKinds.at(static_cast<std::size_t>(task.kind))}});
    if (task.kind == Task::Kind::classification) list.back()["classes"] = task.classes;
  }
  return to_text(list);
}

std::vector<Task> read_tasks(const Json& list) {
  std::vector<Task> tasks;
  for (const Json& task : list) {
    const auto* kind = std::ranges::find(kTaskKinds, task.at("kind").get<std::string>());
    if (kind == kTaskKinds.end()) throw InputError("one of its tasks is of a kind unknown to this version");
    tasks.push_back(
        {task.at("name"), task.value("classes", Json::array()), static_cast<Task::Kind>(kind - kTaskKinds.begin())});
  }
  return tasks;
}

}  // namespace

Bytes encode(const Model& model) {
  model.check();
  Safetensors file;
  file.metadata = {{"shohin.format", std::to_string(kModelFormatVersion)},
                   {"shohin.architecture", model.architecture},
                   {"shohin.preprocessing", write_preprocessing(model.preprocessing)},
                   {"shohin.tasks", write_tasks(model.tasks)},
                   {"shohin.training", to_text({{"val_fraction", model.val_fraction}})},
                   {"shohin.graph", write_graph(model.network, file)}};
  file.metadata.emplace("shohin.checksum", checksum(file));
  return encode(file);
}

Model decode_model(std::span<const std::uint8_t> bytes) {
  Safetensors file = decode_safetensors(bytes);
  if (const std::string& version = field(file, "shohin.format"); version != std::to_string(kModelFormatVersion)) {
    throw InputError("it has format version {}, and this Shohin reads version {}; use a newer Shohin", version,
                     kModelFormatVersion);
  }
  if (field(file, "shohin.checksum") != checksum(file))
    throw InputError("its contents do not match its checksum; copy it again");
  Model model{.architecture = field(file, "shohin.architecture"),
              .preprocessing = read_json(field(file, "shohin.preprocessing"), read_preprocessing),
              .tasks = read_json(field(file, "shohin.tasks"), read_tasks),
              .val_fraction = read_json(field(file, "shohin.training"),
                                        [](const Json& json) -> double { return json.at("val_fraction"); })};
  const Preprocessing& p = model.preprocessing;
  model.network =
      read_graph(field(file, "shohin.graph"), {input("images", {1, p.channels, p.size.height, p.size.width})}, file);
  model.check();
  return model;
}

void save_model(const Model& model, const std::filesystem::path& path) { write_file_atomically(path, encode(model)); }

Model load_model(const std::filesystem::path& path) {
  const Bytes bytes = read_file(path, kLargestFile);
  try {
    return decode_model(bytes);
  } catch (const InputError& error) {
    throw InputError("{}: {}", path.string(), error.what());
  }
}

}  // namespace shohin
