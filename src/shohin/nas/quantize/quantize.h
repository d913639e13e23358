// Makes a model int8, but for the layers where that would cost too much accuracy or time.
#pragma once

#include "shohin/nas/quantize/int8_layers.h"
#include "shohin/train/scoring.h"

namespace shohin {

struct QuantizeOptions {
  double max_drop = 0.5;    // Points of each task's main metric. For an error, percent of the baseline's.
  bool all_layers = false;  // Even those that this machine runs faster in floats.
  std::function<void(std::string_view stage, const std::string&)> say = [](std::string_view, const std::string&) {};
};

struct Quantized {
  Model model;
  std::vector<std::pair<std::string, Precision>> layers;
  double drop = 0;  // The worst task's, on the images that judged.
};

/// Throws a BudgetError if no layer can be quantised within the drop.
Quantized quantize(const Model&, const ImageCache& calibration, const ImageCache& judging, const DevicePtr&,
                   const QuantizeOptions& = {});

}  // namespace shohin
