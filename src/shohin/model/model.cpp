#include "shohin/model/model.h"

#include "shohin/model/json.h"

namespace shohin {

void Model::check() const {
  preprocessing.check();
  const Tensors outputs = network({ImageBatch(preprocessing, 1).images});
  if (tasks.empty() || outputs.size() != tasks.size()) {
    throw InputError("the network has {} output(s) for {} task(s)", outputs.size(), tasks.size());
  }
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    if (!outputs[i]) throw InputError("task '{}' has no output", tasks[i].name);
    if (tasks[i].kind == Task::Kind::tensor) {
      if (tasks[i].classes.empty()) continue;
      throw InputError("task '{}' is a raw tensor, which has no classes", tasks[i].name);
    }
    for (const std::string& name : tasks[i].classes) {
      if (Json::parse(to_text(name)) != name)
        throw InputError("the class name {} is not UTF-8; rename it", to_text(name));
    }
    if (outputs[i].shape() == Shape{1, std::ssize(tasks[i].classes)}) continue;
    throw InputError("task '{}' has {} classes, but the network's output has the shape {}", tasks[i].name,
                     tasks[i].classes.size(), to_string(outputs[i].shape()));
  }
}

void Model::require_classes() const {
  for (const Task& task : tasks) {
    if (task.kind == Task::Kind::classification) continue;
    throw InputError("the model's output '{}' is a raw tensor, with no classes to choose from; `shohin run` gives it",
                     task.name);
  }
}

}  // namespace shohin
