#include "shohin/train/scoring.h"

#include <algorithm>
#include <numeric>

namespace shohin {

void predict_each(Predictor& predictor, const ImageCache& images, const AnswerTaker& take) {
  Batch batch;
  for (Index first = 0; first < images.size(); first += predictor.batch()) {
    std::vector<Index> some(std::min(predictor.batch(), images.size() - first));
    std::iota(some.begin(), some.end(), first);
    images.gather(some, batch);
    for (Index i = first; std::vector<Answer>& answers : predictor.predict(batch.pixels)) {
      for (Answer& answer : answers) {
        if (answer.boxes.empty()) continue;
        const auto [place, size] = std::pair(images.place(i), images.original_size(i));
        for (Detection& box : answer.boxes) box = in_image(box, place, size);
      }
      take(i++, answers);
    }
  }
}

Scores score(Predictor& predictor, const ImageCache& images, const AnswerTaker& also) {
  Scores scores{images.size()};
  for (const Task& task : predictor.tasks()) scores.tasks.emplace_back(task);
  predict_each(predictor, images, [&](Index i, const std::vector<Answer>& answers) {
    for (std::size_t t = 0; TaskScore& task : scores.tasks) {
      task.task().has_boxes() ? task.add(i, images.boxes(i), answers[t]) : task.add(i, images.labels(i, t), answers[t]);
      ++t;
    }
    if (also) also(i, answers);
  });
  return scores;
}

Scores score(const Model& model, const ImageCache& images, const DevicePtr& device) {
  Predictor predictor(model, device, images.size());
  return score(predictor, images);
}

void choose_thresholds(Model& model, const ImageCache& val, const DevicePtr& device) {
  if (val.size() == 0 || std::ranges::none_of(model.tasks, &Task::has_boxes)) return;
  const Scores scores = score(model, val, device);
  for (std::size_t t = 0; t < model.tasks.size(); ++t) {
    if (model.tasks[t].has_boxes()) model.tasks[t].suppression.threshold = scores.tasks[t].boxes().best_threshold();
  }
}

}  // namespace shohin
