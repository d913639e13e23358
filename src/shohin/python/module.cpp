// `shohin._native`: the C API as a Python class. python/shohin/_native.pyi describes it.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include <mutex>

#include "shohin/datasets/image_file.h"
#include "shohin/model/model_file.h"
#include "shohin/runtime/shohin.h"
#include "shohin/train/model_source.h"

namespace shohin::python {
namespace {

namespace nb = nanobind;
using namespace nb::literals;

using Pixels = nb::ndarray<const std::uint8_t, nb::device::cpu>;

void check(shohin_status status) {
  if (status == SHOHIN_OK) return;
  if (status == SHOHIN_NOT_FINITE || status == SHOHIN_INTERNAL_ERROR) throw std::runtime_error(shohin_last_error());
  throw InputError("{}", shohin_last_error());
}

/// Points into the array, unless a row's bytes lie apart. Those are gathered into `copy`.
shohin_frame frame_of(const Pixels& array, bool bgr, Bytes& copy) {
  const Index channels = array.ndim() == 3 ? static_cast<Index>(array.shape(2)) : array.ndim() == 2 ? 1 : 0;
  if ((channels != 1 && channels != 3 && channels != 4) || array.size() == 0 || array.size() > kMaxElements)
    throw InputError("an image is [height, width], or [height, width, channels] with 1, 3 or 4 channels");
  const auto height = static_cast<Index>(array.shape(0));
  const auto width = static_cast<Index>(array.shape(1));
  const std::array<Index, 3> steps{array.stride(0), array.stride(1), channels > 1 ? array.stride(2) : 1};
  const bool in_place =
      steps[2] == 1 && steps[1] == channels && steps[0] >= width * channels && steps[0] <= kMaxElements;
  copy.resize(in_place ? 0 : array.size());
  for (Index i = 0; !in_place && i < height * width; ++i) {
    const std::uint8_t* const pixel = array.data() + i / width * steps[0] + i % width * steps[1];
    for (Index c = 0; c < channels; ++c) copy[i * channels + c] = pixel[c * steps[2]];
  }
  const std::array formats = bgr ? std::array{SHOHIN_BGR, SHOHIN_BGRA} : std::array{SHOHIN_RGB, SHOHIN_RGBA};
  return {.pixels = in_place ? array.data() : copy.data(),
          .width = static_cast<std::int32_t>(width),
          .height = static_cast<std::int32_t>(height),
          .stride = static_cast<std::int32_t>(in_place ? steps[0] : 0),
          .format = channels == 1 ? SHOHIN_GREY : formats.at(channels - 3)};
}

/// A new NumPy array, which `fill(values, count)` writes.
template <class T, class Fill>
nb::object new_array(const std::vector<std::size_t>& shape, Fill fill) {
  auto values = std::make_unique<std::vector<T>>(elements(Shape(shape.begin(), shape.end())));
  fill(values->data(), values->size());
  T* const data = values->data();
  const nb::capsule owner(values.release(), [](void* p) noexcept { delete static_cast<std::vector<T>*>(p); });
  return nb::cast(nb::ndarray<nb::numpy, T>(data, shape.size(), shape.data(), owner));
}

class Runner {
 public:
  Runner(const std::filesystem::path& path, std::optional<int> threads) {
    const nb::gil_scoped_release others_may_run;
    const ModelSource source(path);
    shohin_model* model = nullptr;
    if (source.zoo || source.is_onnx()) {
      const Bytes file = encode(source.load_trained());
      check(shohin_model_open_memory(file.data(), file.size(), nullptr, &model));
    } else {
      check(shohin_model_open(source.file.c_str(), nullptr, &model));
    }
    model_.reset(model);
    const shohin_context_options options{.threads = threads.value_or(0)};
    shohin_context* context = nullptr;
    check(shohin_context_create(model, &options, &context));
    context_.reset(context);
  }

  nb::dict classes() const {
    nb::dict all;
    for (const shohin_task* task : tasks()) {
      nb::list names;
      for (const char* name : std::span(task->classes, task->class_count)) names.append(name);
      all[task->name] = names;
    }
    return all;
  }

  nb::dict predict_array(const Pixels& array, float threshold, bool bgr) {
    Bytes copy;
    return predict([&] { return frame_of(array, bgr, copy); }, threshold);
  }

  nb::dict predict_file(const std::filesystem::path& path, float threshold) {
    Image image;
    const auto read = [&] {
      image = read_image(path);
      return shohin_frame{.pixels = image.pixels.data(),
                          .width = static_cast<std::int32_t>(image.size.width),
                          .height = static_cast<std::int32_t>(image.size.height),
                          .format = image.channels == 1 ? SHOHIN_GREY : SHOHIN_RGB};
    };
    return predict(read, threshold);
  }

 private:
  std::span<const shohin_task* const> tasks() const {
    const shohin_model_info& info = *shohin_model_describe(model_.get());
    return {info.tasks, info.task_count};
  }

  template <class MakeFrame>
  nb::dict predict(MakeFrame make_frame, float threshold) {
    // No thread waits for this lock while it holds Python's.
    std::unique_lock turn(busy_, std::defer_lock);
    shohin_frame frame{};
    {
      const nb::gil_scoped_release others_may_run;
      frame = make_frame();
      turn.lock();
      check(shohin_run_frame(context_.get(), &frame));
    }
    nb::dict outputs;
    for (const shohin_task* task : tasks()) outputs[task->name] = output_of(*task, frame, threshold);
    return outputs;
  }

  nb::object output_of(const shohin_task& task, const shohin_frame& frame, float threshold) const {
    shohin_context* const context = context_.get();
    const auto height = static_cast<std::size_t>(frame.height);
    const auto width = static_cast<std::size_t>(frame.width);
    nb::dict fields;
    switch (task.kind) {
      case SHOHIN_CLASSIFICATION: {
        shohin_classification best{};
        check(shohin_get_classification(context, task.name, &best));
        fields["label"] = best.label;
        fields["score"] = best.score;
        return fields;
      }
      case SHOHIN_REGRESSION: {
        float value = 0;
        check(shohin_get_value(context, task.name, &value));
        fields["value"] = value;
        return fields;
      }
      case SHOHIN_DETECTION: return boxes_of(task, threshold);
      case SHOHIN_SEGMENTATION:
        return new_array<std::uint16_t>({height, width}, [&](std::uint16_t* to, std::size_t count) {
          check(shohin_get_mask(context, task.name, frame.width, frame.height, to, count));
        });
      case SHOHIN_DENSE_REGRESSION:
        return new_array<float>({static_cast<std::size_t>(task.shape[1]), height, width},
                                [&](float* to, std::size_t count) {
                                  check(shohin_get_maps(context, task.name, frame.width, frame.height, to, count));
                                });
      default:
        return new_array<float>({task.shape, task.shape + task.rank}, [&](float* to, std::size_t count) {
          shohin_tensor tensor{};
          check(shohin_get_tensor(context, task.name, &tensor));
          std::copy_n(tensor.values, count, to);
        });
    }
  }

  nb::list boxes_of(const shohin_task& task, float threshold) const {
    shohin_detections found{};
    check(shohin_get_detections(context_.get(), task.name, threshold, &found));
    nb::list boxes;
    for (const shohin_box& box : std::span(found.boxes, found.count)) {
      nb::dict fields;
      fields["label"] = box.label;
      for (const auto& [key, value] :
           {std::pair{"score", box.score}, {"x1", box.x1}, {"y1", box.y1}, {"x2", box.x2}, {"y2", box.y2}})
        fields[key] = value;
      boxes.append(fields);
    }
    return boxes;
  }

  std::unique_ptr<shohin_model, decltype(&shohin_model_close)> model_{nullptr, shohin_model_close};
  std::unique_ptr<shohin_context, decltype(&shohin_context_destroy)> context_{nullptr, shohin_context_destroy};
  std::mutex busy_;
};

}  // namespace
}  // namespace shohin::python

NB_MODULE(_native, module) {  // NOLINT(performance-unnecessary-value-param)
  using namespace shohin::python;
  module.attr("__version__") = shohin_version();
  const nb::exception<shohin::InputError> input_error(module, "InputError", PyExc_ValueError);
  nb::class_<Runner>(module, "Model")
      .def(nb::init<const std::filesystem::path&, std::optional<int>>(), "path"_a, "threads"_a = nb::none())
      .def_prop_ro("classes", &Runner::classes)
      .def("predict", &Runner::predict_array, "image"_a.noconvert(), nb::kw_only(), "threshold"_a = 0.0F,
           "bgr"_a = false)
      .def("predict", &Runner::predict_file, "image"_a, nb::kw_only(), "threshold"_a = 0.0F);
}
