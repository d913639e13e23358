#include "shohin/runtime/model.h"

#include "shohin/model/file.h"
#include "shohin/runtime/boundary.h"

namespace shohin::runtime {
namespace {

static_assert(static_cast<int>(Task::Kind::classification) == SHOHIN_CLASSIFICATION &&
              static_cast<int>(Task::Kind::tensor) == SHOHIN_TENSOR &&
              static_cast<int>(Task::Kind::regression) == SHOHIN_REGRESSION &&
              static_cast<int>(Task::Kind::dense_regression) == SHOHIN_DENSE_REGRESSION &&
              static_cast<int>(Task::Kind::segmentation) == SHOHIN_SEGMENTATION &&
              static_cast<int>(Task::Kind::detection) == SHOHIN_DETECTION);

/// Null is neither.
bool is_second(const char* given, std::string_view first, std::string_view second) {
  if (!given || given == first) return false;
  if (given == second) return true;
  throw ArgumentError("'{}' is neither {} nor {}", given, first, second);
}

DeployOptions options_from(const shohin_model_options* given) {
  const shohin_model_options chosen = settings(given);
  DeployOptions options;
  if (chosen.memory_limit > 0) options.memory_limit = chosen.memory_limit;
  if (chosen.isa) options.isa = chosen.isa;
  const bool tf32 = is_second(chosen.precision, "fp32", "tf32");
  if (is_second(chosen.device, "cpu", "cuda")) options.cuda = {.tf32 = tf32 || !chosen.precision};
  if (tf32 && !options.cuda) throw ArgumentError("the precision tf32 needs the device cuda");
  try {
    options.open_cpu(1);
    options.open_device(1);
  } catch (const InputError& error) {
    throw ArgumentError("{}", error.what());
  }
  return options;
}

void describe(shohin_model& handle) {
  const Model& model = handle.deployed->model();
  for (std::size_t i = 0; const Task& task : model.tasks) {
    std::vector<const char*>& classes = handle.classes.emplace_back();
    for (const std::string& name : task.classes) classes.push_back(name.c_str());
    const Shape& shape = model.network.outputs[i++].shape();
    handle.tasks.push_back({.name = task.name.c_str(),
                            .kind = static_cast<std::int32_t>(task.kind),
                            .class_count = classes.size(),
                            .classes = classes.data(),
                            .rank = shape.size(),
                            .shape = shape.data()});
  }
  for (const shohin_task& task : handle.tasks) handle.task_pointers.push_back(&task);
  const Preprocessing& input = model.preprocessing;
  handle.info = {.architecture = model.architecture.c_str(),
                 .isa = handle.deployed->options().isa.c_str(),
                 .width = static_cast<std::int32_t>(input.size.width),
                 .height = static_cast<std::int32_t>(input.size.height),
                 .channels = static_cast<std::int32_t>(input.channels),
                 .mean = input.normalisation.mean.data(),
                 .std = input.normalisation.std.data(),
                 .task_count = handle.tasks.size(),
                 .tasks = handle.task_pointers.data(),
                 .weight_bytes = handle.deployed->weight_bytes()};
}

shohin_model* open(std::span<const std::uint8_t> file, const DeployOptions& options,
                   const std::function<void()>& after_reading = {}) {
  MemoryLimitError::check(file.size(), options.memory_limit);
  auto handle = std::make_unique<shohin_model>();
  handle->deployed = std::make_shared<DeployedModel>(file, options, after_reading);
  describe(*handle);
  return handle.release();
}

}  // namespace
}  // namespace shohin::runtime

using namespace shohin::runtime;

shohin_status shohin_model_open(const char* path, const shohin_model_options* options, shohin_model** model) {
  return guarded(
      [&] {
        required(model, "model") = nullptr;
        const shohin::MappedFile file(&required(path, "path"), SIZE_MAX);
        *model = open(file.bytes(), options_from(options), [&] { file.release_pages(); });
      },
      SHOHIN_BAD_MODEL, path);
}

shohin_status shohin_model_open_memory(const void* bytes, size_t size, const shohin_model_options* options,
                                       shohin_model** model) {
  return guarded(
      [&] {
        required(model, "model") = nullptr;
        *model = open({&required(static_cast<const std::uint8_t*>(bytes), "bytes"), size}, options_from(options));
      },
      SHOHIN_BAD_MODEL, "the model");
}

void shohin_model_close(shohin_model* model) { delete model; }

const shohin_model_info* shohin_model_describe(const shohin_model* model) { return model ? &model->info : nullptr; }
