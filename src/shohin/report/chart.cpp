#include "shohin/report/chart.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace shohin {
namespace {

// In pixels: the whole, and the edges of the plot.
constexpr double kWidth = 340, kHeight = 236;
constexpr double kLeft = 52, kRight = 326, kTop = 28, kBottom = 198;
constexpr double kLegendLine = 15;

// Okabe and Ito's, which colour-blind readers can tell apart.
constexpr std::array kColours{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"};

/// Covers some values with about four steps of 1, 2 or 5 times a power of ten.
class Axis {
 public:
  /// `from` and `to` are where its ends are drawn.
  Axis(const std::vector<Series>& all, double Series::Point::* coordinate, double from, double to)
      : from_(from), to_(to) {
    std::vector<double> values;
    for (const Series& series : all) {
      for (const Series::Point& point : series.points) values.push_back(point.*coordinate);
    }
    // A lone value gives no scale, so its axis runs from 0.
    if (std::ranges::adjacent_find(values, std::not_equal_to()) == values.end())
      values = {0, values.empty() || values[0] == 0 ? 1 : values[0]};
    const auto [low, high] = std::ranges::minmax(values);
    const double rough = std::max({(high - low) / 5, std::abs(high) * 1e-4, 1e-12});
    const double power = std::pow(10, std::floor(std::log10(rough)));
    step_ = power * (rough > 5 * power ? 10 : rough > 2 * power ? 5 : rough > power ? 2 : 1);
    first_ = std::floor(low / step_);
    steps_ = std::max(1, static_cast<int>(std::ceil(high / step_ - first_ - 1e-6)));
  }

  double place(double value) const { return from_ + (to_ - from_) * (value / step_ - first_) / steps_; }

  std::vector<double> ticks() const {
    std::vector<double> values;
    for (int i = 0; i <= steps_; ++i) values.push_back((first_ + i) * step_);
    return values;
  }

 private:
  double from_, to_, step_, first_;
  int steps_;
};

Html grid(const Axis& x, const Axis& y) {
  Html svg;
  for (const double tick : y.ticks()) {
    svg += Html::format(R"(<path d="M{0} {1:.1f}H{2}" stroke="#e3e7eb"/>)"
                        R"(<text x="{0}" y="{1:.1f}" dx="-6" dy="4" text-anchor="end">{3:g}</text>)",
                        kLeft, y.place(tick), kRight, tick);
  }
  for (const double tick : x.ticks()) {
    svg += Html::format(R"(<text x="{:.1f}" y="{}" dy="16" text-anchor="middle">{:g}</text>)", x.place(tick), kBottom,
                        tick);
  }
  return svg;
}

Html trace(const Series& series, const char* colour, const Axis& x, const Axis& y) {
  // A dot is a line of no length with round ends.
  const bool dots = !series.joined || series.points.size() == 1;
  std::string path;
  for (const Series::Point& point : series.points)
    path += fmt::format("{}{:.1f} {:.1f}h0", dots || path.empty() ? 'M' : 'L', x.place(point.x), y.place(point.y));
  Html svg =
      Html::format(R"(<path d="{}" fill="none" stroke="{}" stroke-width="{}" stroke-linecap="round"/>)", path, colour,
                   series.points.size() == 1 ? 8
                   : dots                    ? 4
                                             : 2);
  for (const Series::Point& point : series.points) {
    if (point.label.empty()) continue;
    svg +=
        Html::format(R"(<a href="{}"><circle cx="{:.1f}" cy="{:.1f}" r="4" fill="{}"><title>{}</title></circle></a>)",
                     point.link, x.place(point.x), y.place(point.y), colour, point.label);
  }
  return svg;
}

}  // namespace

Html draw(const Chart& chart) {
  std::vector<Series> all = chart.series;
  for (Series& series : all)
    std::erase_if(series.points, [](const Series::Point& point) { return !std::isfinite(point.x + point.y); });
  const Axis x(all, &Series::Point::x, kLeft, kRight);
  const Axis y(all, &Series::Point::y, kBottom, kTop);
  Html svg = grid(x, y);
  svg += Html::format(R"(<text x="{}" y="14" style="font-size: 13px; font-weight: 600">{}</text>)"
                      R"(<text x="{}" y="{}" dy="-5" text-anchor="middle">{}</text>)",
                      kLeft, chart.title, (kLeft + kRight) / 2, kHeight, chart.x_label);
  double height = kHeight;
  for (std::size_t i = 0; const Series& series : all) {
    const char* colour = kColours.at(i++ % kColours.size());
    svg += trace(series, colour, x, y);
    if (series.name.empty()) continue;
    height += kLegendLine;
    svg += Html::format(R"(<text x="{}" y="{}" dy="-4" style="fill: {}">&#9632; {}</text>)", kLeft, height, colour,
                        series.name);
  }
  return Html::format("<svg width=\"{}\" height=\"{}\" role=\"img\">{}</svg>\n", kWidth, height, svg);
}

}  // namespace shohin
