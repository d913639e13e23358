#include "shohin/train/scores.h"

#include <cmath>

namespace shohin {

double Scores::standard_error() const {
  // One more right and one more wrong answer keep the error of a perfect score above zero.
  const double share = Tally{all.images + 2, all.correct + 1}.share();
  return std::sqrt(share * (1 - share) / static_cast<double>(all.images));
}

Scores score(Predictor& predictor, const ImageCache& images, Index classes) {
  Scores scores{.classes = std::vector<Scores::Tally>(classes)};
  const std::vector<Classification> answers = predictor.predict(images.pixels())[0];
  for (Index i = 0; i < images.size(); ++i) {
    const Index label = images.labels()[i];
    for (Scores::Tally* tally : {&scores.all, &scores.classes[label]}) {
      ++tally->images;
      tally->correct += answers[i].label == label ? 1 : 0;
    }
  }
  return scores;
}

Scores score(const Model& model, const ImageCache& images, const DevicePtr& device) {
  Predictor predictor(model, device, images.size());
  return score(predictor, images, std::ssize(model.tasks[0].classes));
}

}  // namespace shohin
