#include "shohin/nas/quantize/quantize.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "shohin/nas/quantize/calibration.h"
#include "shohin/train/benchmark.h"
#include "shohin/train/budget.h"

namespace shohin {
namespace {

constexpr double kNoise = 1.03;  // Of a ratio of two timings.

double worst_drop(const Scores& before, const Scores& after) {
  double worst = -INFINITY;
  for (std::size_t t = 0; t < before.tasks.size(); ++t) {
    const TaskScore& was = before.tasks[t];
    const TaskScore& is = after.tasks[t];
    if (was.verdicts().empty()) continue;
    worst =
        std::max(worst, 100 * (was.main().is_share ? was.main().value - is.main().value : was.merit() - is.merit()));
  }
  return worst;
}

class Quantizer {
 public:
  Quantizer(const Model& model, const ImageCache& calibration, const ImageCache& judging, DevicePtr device,
            QuantizeOptions options)
      : model_(model),
        calibration_(calibration),
        judging_(judging),
        device_(std::move(device)),
        options_(std::move(options)),
        layers_(model.network, [&](const Tensors& inputs) { return calibrate(model, inputs, calibration, device_); }),
        before_(score(model, judging, device_)) {
    if (layers_.size() == 0) throw InputError("the model has no convolution or linear layer in floats to quantise");
    if (std::isnan(before_.merit())) throw InputError("no val image has a label, so nothing tells what int8 loses");
  }

  Quantized run() {
    Precisions precisions = within_drop(options_.all_layers ? all(Precision::int8) : quickest());
    // Each layer in floats needs conversions, which may undo a small gain.
    const bool is_hybrid = std::ranges::count(precisions, Precision::float32) > 0;
    if (is_hybrid && !options_.all_layers && quickest_of({precisions, all(Precision::float32)}) != precisions)
      precisions = within_drop(all(Precision::int8_weights));
    Quantized result{with(precisions), {}, drop_of(precisions)};
    for (std::size_t i = 0; i < layers_.size(); ++i) result.layers.emplace_back(layers_.name(i), precisions[i]);
    return result;
  }

 private:
  Precisions all(Precision precision) const { return {layers_.size(), precision}; }

  Model with(const Precisions& precisions) const {
    Model model = model_;
    model.network = layers_.network_with(precisions);
    return model;
  }

  BenchmarkResult time(const Precisions& precisions, bool profile = false) const {
    const Graph network = with(precisions).on_one_image();
    return benchmark(network, Board().device(),
                     {.input = network.inputs[0].shape(), .seconds = 0.03, .profile = profile});
  }

  /// They take turns. An earlier one wins unless a later one is clearly quicker.
  Precisions quickest_of(const std::vector<Precisions>& candidates) const {
    std::vector<double> seconds(candidates.size(), INFINITY);
    for (int round = 0; round < 3; ++round) {
      for (std::size_t i = 0; i < candidates.size(); ++i)
        seconds[i] = std::min(seconds[i], time(candidates[i]).median_seconds * (i > 0 ? kNoise : 1));
    }
    return candidates[std::ranges::min_element(seconds) - seconds.begin()];
  }

  /// Floats may be quicker where a layer is mostly zeros, or where the processor has no dot product of bytes.
  Precisions quickest() const {
    std::map<std::string, double> gains;
    for (const Plan::WaveTime& step : time(all(Precision::int8_weights), true).waves) gains[step.layer] += step.seconds;
    for (const Plan::WaveTime& step : time(all(Precision::int8), true).waves) gains[step.layer] -= step.seconds;
    Precisions mixed;
    for (std::size_t i = 0; i < layers_.size(); ++i)
      mixed.push_back(gains[layers_.name(i)] > 0 ? Precision::int8 : Precision::int8_weights);
    return quickest_of({all(Precision::int8), mixed, all(Precision::int8_weights)});
  }

  double drop_of(const Precisions& precisions) {
    if (const auto known = drops_.find(precisions); known != drops_.end()) return known->second;
    const double drop = worst_drop(before_, score(with(precisions), judging_, device_));
    options_.say("trying", fmt::format("{} of {} layers in float32: {:+.2f} points",
                                       std::ranges::count(precisions, Precision::float32), layers_.size(), 0 - drop));
    return drops_[precisions] = drop;
  }

  /// Leaves the fewest of the most sensitive layers in floats that it can find.
  Precisions within_drop(const Precisions& wanted) {
    if (drop_of(wanted) <= options_.max_drop) return wanted;
    const std::vector<std::size_t> order = by_sensitivity(wanted);
    const auto sparing = [&](std::size_t count) {
      Precisions precisions = wanted;
      for (const std::size_t i : std::span(order).first(count)) precisions[i] = Precision::float32;
      return precisions;
    };
    const auto suffices = [&](std::size_t count) {
      return count == order.size() || drop_of(sparing(count)) <= options_.max_drop;
    };
    std::size_t too_few = 0;
    std::size_t enough = 1;
    while (!suffices(enough)) too_few = std::exchange(enough, std::min(2 * enough, order.size()));
    while (too_few + 1 < enough) {
      const std::size_t middle = std::midpoint(too_few, enough);
      (suffices(middle) ? enough : too_few) = middle;
    }
    if (enough < order.size()) return sparing(enough);
    throw BudgetError(fmt::format("with even one layer in int8 it loses {:.2f} points; allow more with --max-drop",
                                  drop_of(sparing(too_few))));
  }

  /// By how far each alone moves the outputs, on a few images. The worst is first.
  std::vector<std::size_t> by_sensitivity(const Precisions& wanted) const {
    const auto outputs_of = [&](const Model& model) {
      std::vector<std::vector<float>> outputs(model.tasks.size());
      watch(model, model.network.outputs, calibration_, 16, device_, [&](std::size_t t, std::span<const float> values) {
        outputs[t].insert(outputs[t].end(), values.begin(), values.end());
      });
      return outputs;
    };
    const auto exact = outputs_of(model_);
    std::vector<double> errors(layers_.size());
    for (std::size_t i = 0; i < layers_.size(); ++i) {
      Precisions alone = all(Precision::float32);
      alone[i] = wanted[i];
      for (std::size_t t = 0; const std::vector<float>& values : outputs_of(with(alone))) {
        const std::vector<float>& own = exact[t++];
        const auto squared_gap = [](double a, double b) { return (a - b) * (a - b); };
        errors[i] += std::inner_product(own.begin(), own.end(), values.begin(), 0.0, std::plus(), squared_gap) /
                     std::inner_product(own.begin(), own.end(), own.begin(), 1e-30);
      }
    }
    std::vector<std::size_t> order(layers_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) { return errors[i]; });
    return order;
  }

  const Model& model_;
  const ImageCache &calibration_, &judging_;
  DevicePtr device_;
  QuantizeOptions options_;
  Int8Layers layers_;
  Scores before_;
  std::map<Precisions, double> drops_;
};

}  // namespace

Quantized quantize(const Model& model, const ImageCache& calibration, const ImageCache& judging,
                   const DevicePtr& device, const QuantizeOptions& options) {
  const Model merged = for_inference(model);
  Quantized result = Quantizer(merged, calibration, judging, device, options).run();
  choose_thresholds(result.model, judging, device);
  return result;
}

}  // namespace shohin
