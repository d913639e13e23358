#include "shohin/train/network_choice.h"

#include <cmath>

#include "shohin/core/error.h"
#include "shohin/model/boxes.h"
#include "shohin/nn/head.h"
#include "shohin/train/model_source.h"

namespace shohin {
namespace {

constexpr Index kSmallSide = 48;  // Up to here images keep their size, and get resnet9.
constexpr double kNarrowest = 0.125;
constexpr double kOneChannel = 1.0 / 64;  // Of either ResNet's first layer.

/// The sides times `factor`, in multiples of `grain`.
ImageSize scaled(ImageSize size, double factor, Index grain) {
  const auto fitted = [&](Index side) {
    return std::max<Index>(
        {8, grain, std::lround(static_cast<double>(side) * factor / static_cast<double>(grain)) * grain});
  };
  return {fitted(size.width), fitted(size.height)};
}

Index longer_side(ImageSize size) { return std::max(size.width, size.height); }

ImageSize choose_size(const Wishes& wishes, const Circumstances& c) {
  if (c.has_boxes()) return choose_detection_size(c);
  // A cell network's first block works on every pixel.
  const bool has_cells = wishes.model && wishes.model->find('@') != std::string::npos;
  const double largest = (c.is_dense() ? 256 : 128) / (has_cells ? 2.0 : 1.0);
  const double shrink = largest / static_cast<double>(longer_side(c.survey.size));
  return shrink < 1 ? scaled(c.survey.size, shrink, 16) : scaled(c.survey.size, 1, 1);
}

std::string with_width(const std::string& family, double width) {
  return width == 1 ? family : fmt::format("{}:{}", family, width);
}

std::string choose_name(const Wishes& wishes, const Circumstances& c, ImageSize size) {
  if (c.has_boxes()) return "yolo-nas-n";
  const std::string family =
      longer_side(size) <= kSmallSide && std::min(size.width, size.height) >= 8 ? "resnet9" : "resnet18";
  // Cost grows with the square of the width, so one narrow network prices them all.
  const Graph probe =
      find_in_zoo(with_width(family, kNarrowest)).value().build(c.survey.channels, size.height, size.width, 2);
  const double widest =
      kNarrowest * std::sqrt(affordable_macs(wishes, c) / static_cast<double>(summarise(probe.outputs).total.macs));
  // A wide network gains nothing from few pixels.
  const double useful = c.images * size.width * size.height < 500'000 ? 0.25 : c.images < 10'000 ? 0.5 : 1;
  return with_width(family, std::max(kNarrowest, std::round(std::min(widest, useful) / kNarrowest) * kNarrowest));
}

/// Ever smaller choices, from `first` on. Width and size shrink together, as EfficientNet's grow (Tan and Le, 2019).
std::vector<NetworkChoice> ladder(const NetworkChoice& first, bool narrows, bool shrinks, Index grain) {
  const Index least_side = std::max<Index>(32, 2 * grain);
  const std::size_t colon = first.name.find(':');
  const double first_width = narrows && colon != std::string::npos ? std::stod(first.name.substr(colon + 1)) : 1;
  const double least_factor = static_cast<double>(least_side) / static_cast<double>(longer_side(first.size));
  std::vector<NetworkChoice> rungs{first};
  for (double width = first_width; width > kOneChannel;) {
    width -= width > 0.25 ? 4 * kOneChannel : kOneChannel;
    NetworkChoice rung = first;
    if (narrows) rung.name = with_width(first.name.substr(0, colon), width);
    const double factor = narrows ? std::sqrt(width / first_width) : width;
    if (shrinks && least_factor < 1) rung.size = scaled(first.size, std::max(factor, least_factor), grain);
    if (rung.name != rungs.back().name || rung.size != rungs.back().size) rungs.push_back(rung);
  }
  return rungs;
}

}  // namespace

ImageSize choose_detection_size(const Circumstances& c) {
  constexpr double kLargestSide = 320;
  return scaled(c.survey.size, std::min(1.0, kLargestSide / static_cast<double>(longer_side(c.survey.size))),
                kStrides.back());
}

NetworkChoice fit_to_budget(const Wishes& wishes, const Circumstances& c, const NetworkChoice& first,
                            const NetworkBuilder& build) {
  const Budget& budget = wishes.budget;
  if (!budget.is_set()) return first;
  const std::vector<NetworkChoice> rungs =
      ladder(first, !wishes.model && !wishes.weights, !wishes.size && budget.needs_board(),
             c.has_boxes() ? kStrides.back() : 8);
  const double growth = 1 + wishes.growth_per_task * static_cast<double>(c.tasks.size() - 1);
  return *std::partition_point(rungs.begin(), rungs.end() - 1,
                               [&](const NetworkChoice& rung) { return growth * budget.load(build(rung)) > 1; });
}

NetworkBuilder from_zoo(const std::vector<Task>& tasks, Index channels) {
  return [=](const NetworkChoice& choice) {
    return new_network(find_in_zoo(choice.name, read_genotype).value(), {choice.size, channels}, tasks);
  };
}

NetworkChoice choose_network(const Wishes& wishes, const Circumstances& c) {
  const ImageSize size = wishes.size.value_or(choose_size(wishes, c));
  return fit_to_budget(wishes, c, {wishes.model ? *wishes.model : choose_name(wishes, c, size), size},
                       from_zoo(c.tasks, c.survey.channels));
}

}  // namespace shohin
