#include "shohin/model/model.h"

#include "shohin/model/boxes.h"
#include "shohin/model/json.h"
#include "shohin/model/merge_branches.h"

namespace shohin {
namespace {

void check_name(std::string_view of, const std::string& name) {
  if (Json::parse(to_text(name)) != name) throw InputError("the {} name {} is not UTF-8; rename it", of, to_text(name));
}

void check_detection(const Task& task, const Tensor& output, ImageSize size) {
  if (size.width % kStrides.back() != 0 || size.height % kStrides.back() != 0)
    throw InputError("a detector's sides are multiples of {}, and not {}x{}", kStrides.back(), size.width, size.height);
  Index anchors = 0;
  for (const Index stride : kStrides) anchors += size.width * size.height / (stride * stride);
  const Index sides = output.rank() == 3 ? output.size(1) - outputs_for(task) : 0;
  if (task.classes.empty() || sides < 4 || sides % 4 != 0 || output.size(2) != anchors) {
    throw InputError("task '{}' has {} classes and {} anchors, which an output of shape {} does not suit", task.name,
                     outputs_for(task), anchors, to_string(output.shape()));
  }
  const Suppression& s = task.suppression;
  if (!(s.threshold > 0 && s.threshold < 1 && s.overlap >= 0 && s.overlap <= 1))
    throw InputError("the threshold and the overlap of task '{}' must lie between 0 and 1", task.name);
}

void check_task(const Task& task, const Tensor& output, ImageSize size) {
  check_name("task", task.name);
  for (const std::string& name : task.classes) check_name("class", name);
  if (!output) throw InputError("task '{}' has no output", task.name);
  if (!task.has_classes() && !task.classes.empty())
    throw InputError("task '{}' is a {}, which has no classes", task.name, task.kind_name());
  if (task.kind == Task::Kind::tensor) return;
  if (task.has_boxes()) return check_detection(task, output, size);
  Shape expected{1, outputs_for(task)};
  if (task.is_dense()) expected.insert(expected.end(), {size.height, size.width});
  if (output.shape() == expected) return;
  if (task.is_dense() && output.rank() == 4 && output.size(1) == expected[1]) {
    throw InputError("task '{}' gets maps of {}x{} from images of {}x{}; use the size that the model was trained at",
                     task.name, output.size(3), output.size(2), size.width, size.height);
  }
  throw InputError("task '{}' has {} {}, but the network's output has the shape {} and not {}", task.name,
                   outputs_for(task), task.has_classes() ? "classes" : "value(s)", to_string(output.shape()),
                   to_string(expected));
}

}  // namespace

Graph Model::on_one_image() const {
  const Preprocessing& p = preprocessing;
  const Tensor image = input("images", {1, p.channels, p.size.height, p.size.width});
  return {{image}, network({image})};
}

void Model::check() const {
  preprocessing.check();
  const Tensors outputs = network({ImageBatch(preprocessing, 1).images});
  if (tasks.empty() || outputs.size() != tasks.size()) {
    throw InputError("the network has {} output(s) for {} task(s)", outputs.size(), tasks.size());
  }
  for (std::size_t i = 0; i < tasks.size(); ++i) check_task(tasks[i], outputs[i], preprocessing.size);
}

Model for_inference(Model model) {
  model.network = with_branches_merged(model.network);
  return model;
}

void Model::require_answers() const {
  for (const Task& task : tasks) {
    if (task.kind != Task::Kind::tensor) continue;
    throw InputError("the model's output '{}' is a raw tensor, with no classes to choose from; `shohin run` gives it",
                     task.name);
  }
}

}  // namespace shohin
