#include "shohin/nn/onnx/onnx.h"

#include "shohin/core/op.h"
#include "shohin/model/metadata_format.h"
#include "shohin/model/model_file.h"
#include "shohin/nn/detection/head.h"
#include "shohin/nn/onnx/export.h"
#include "shohin/nn/onnx/import.h"

namespace shohin {
namespace {

using onnx::File;
using onnx::kDynamic;

/// The declared shape of the one input.
Shape image_shape(const File& file) {
  if (file.inputs.size() != 1)
    throw InputError("it has {} inputs, not one for images; `shohin run` takes any", file.inputs.size());
  const onnx::Port& port = file.inputs[0];
  Shape shape = port.shape.value_or(Shape(4, kDynamic));
  if (port.type == onnx::Type::real && shape.size() == 4) return shape;
  throw InputError("its input '{}' is not float32 [batch, channels, height, width]; `shohin run` takes any shape",
                   port.name);
}

std::optional<ImageSize> own_size(const Shape& shape) {
  if (shape[2] == kDynamic || shape[3] == kDynamic) return std::nullopt;
  return ImageSize{shape[3], shape[2]};
}

std::string_view op_of(const Tensor& t) { return t.node().op ? t.node().op->name() : ""; }

/// A model's outputs are logits, so this takes a last softmax off `output`.
Task guess_task(const std::string& name, Tensor& output) {
  constexpr Index kMostClasses = 1'000'000;
  Task task{.name = name, .kind = Task::Kind::tensor};
  // Sigmoids are scores that do not compete, and one column is a quantity.
  if (output.rank() != 2 || output.size(1) < 2 || output.size(1) > kMostClasses || op_of(output) == "sigmoid")
    return task;
  if (op_of(output) == "softmax" || op_of(output) == "log_softmax") output = Tensor(output.node().inputs[0]);
  task.kind = Task::Kind::classification;
  while (std::ssize(task.classes) < output.size(1)) task.classes.push_back(std::to_string(task.classes.size()));
  return task;
}

Json describe(const Model& model) {
  const Preprocessing& p = model.preprocessing;
  Json classes = Json::object();
  Json kinds = Json::object();
  for (const Task& task : model.tasks) {
    if (task.has_classes()) classes[task.name] = task.classes;
    kinds[task.name] = task.kind_name();
  }
  Json json{{"architecture", model.architecture},
            {"classes", classes},
            {"kinds", kinds},
            {"resize", p.letterbox ? "letterbox" : "stretch"},
            {"mean", p.normalisation.mean},
            {"std", p.normalisation.std}};
  for (const Task& task : model.tasks) {
    if (task.has_boxes()) json["suppression"][task.name] = write_suppression(task.suppression);
  }
  json.update(write_cut(model.cut));
  return json;
}

/// The output that `decoded_boxes` was given: the last tensor with more channels and the same anchors.
Tensor before_decoding(const Tensor& boxes) {
  const Tensors all = ancestors({boxes});
  const auto found = std::find_if(all.rbegin(), all.rend(), [&](const Tensor& t) {
    return t.rank() == 3 && t.size(2) == boxes.size(2) && t.size(1) > boxes.size(1) && op_of(t) == "concat";
  });
  return found == all.rend() ? boxes : *found;
}

void apply_description(const Json& json, const File& file, Model& model) {
  model.preprocessing.letterbox = is_letterbox(json.at("resize").get<std::string>());
  model.architecture = json.at("architecture");
  model.preprocessing.normalisation = {json.at("mean"), json.at("std")};
  model.cut = read_cut(json);
  for (std::size_t i = 0; i < file.outputs.size(); ++i) {
    Task task{file.outputs[i].name};
    task.classes = json.at("classes").value(task.name, onnx::Names());
    // Files that name no kinds have only these two.
    const std::string unnamed = task.classes.empty() ? "tensor" : "classification";
    task.kind = task_kind_named(json.value("kinds", Json::object()).value(task.name, unnamed));
    if (task.kind == Task::Kind::dense_regression) task.channels = model.network.outputs[i].size(1);
    if (task.has_boxes()) {
      task.suppression = read_suppression(json.at("suppression").at(task.name));
      model.network.outputs[i] = before_decoding(model.network.outputs[i]);
    }
    model.tasks.push_back(task);
  }
  model.check();
}

Model model_of(const File& file, std::optional<ImageSize> size) {
  const Shape declared = image_shape(file);
  if (!size) size = own_size(declared);
  if (!size) throw InputError("it leaves the size of its images open; give --size");
  const auto description = file.metadata.find("shohin");
  const bool is_described = description != file.metadata.end();
  if (is_described && size != own_size(declared) &&
      read_json(description->second, [](const Json& json) { return json.contains("suppression"); }))
    throw InputError("an exported detector has its size built in; export the model again with --size");
  const Index channels = declared[1] == kDynamic ? 3 : declared[1];
  // A fixed batch may be written into any shape in the graph, so the import has to start from it.
  Model model{.network = import_network(file, {std::max<Index>(1, declared[0]), channels, size->height, size->width}),
              .preprocessing = {*size, channels}};
  if (is_described) {
    read_json(description->second, [&](const Json& json) { apply_description(json, file, model); });
    return model;
  }
  for (std::size_t i = 0; i < file.outputs.size(); ++i)
    model.tasks.push_back(guess_task(file.outputs[i].name, model.network.outputs[i]));
  // Results of a lone classifier go by the same name, wherever it comes from.
  if (model.tasks.size() == 1 && !model.tasks[0].classes.empty()) model.tasks[0].name = Task().name;
  return model;
}

}  // namespace

void save_onnx(const Model& model, const std::filesystem::path& path) {
  model.check();
  onnx::Names outputs;
  for (const Task& task : model.tasks) outputs.push_back(task.name);
  Graph network = for_inference(model).on_one_image();
  for (std::size_t t = 0; t < model.tasks.size(); ++t) {
    if (model.tasks[t].has_boxes())
      network.outputs[t] = decoded_boxes(network.outputs[t], outputs_for(model.tasks[t]), model.preprocessing.size);
  }
  File file = onnx::export_network(network, outputs);
  file.metadata["shohin"] = to_text(describe(model));
  write_file_atomically(path, encode(file));
}

Model load_onnx(const std::filesystem::path& path, std::optional<ImageSize> size) {
  Model model = onnx::with_file(path, [&](const File& file) { return model_of(file, size); });
  if (model.architecture.empty()) model.architecture = path.filename().string();
  return model;
}

std::optional<ImageSize> onnx_image_size(const std::filesystem::path& path) {
  return onnx::with_file(path, [](const File& file) { return own_size(image_shape(file)); });
}

}  // namespace shohin
