// How well a classifier does on labelled images.
#pragma once

#include "shohin/datasets/image_cache.h"
#include "shohin/model/predictor.h"

namespace shohin {

struct Scores {
  struct Tally {
    Index images = 0;
    Index correct = 0;

    double share() const { return static_cast<double>(correct) / static_cast<double>(images); }
  };

  Tally all;                   // Its share is the accuracy.
  std::vector<Tally> classes;  // Their shares are the recalls.

  /// Of the accuracy, as an estimate from this many images.
  double standard_error() const;
};

/// Scores the first task. The labels must be numbered as its `classes` classes are.
Scores score(Predictor&, const ImageCache&, Index classes);
Scores score(const Model&, const ImageCache&, const DevicePtr&);

}  // namespace shohin
