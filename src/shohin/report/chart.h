// Line and scatter charts, as SVG for a page.
#pragma once

#include <vector>

#include "shohin/report/html.h"

namespace shohin {

struct Series {
  struct Point {
    double x, y;
    std::string label, link;  // A point that has a label shows it under the pointer, and leads to the link.
  };

  std::string name;           // For the legend, unless it is empty.
  std::vector<Point> points;  // Those that are not finite are left out.
  bool joined = true;         // A line, or else dots.
};

struct Chart {
  std::string title, x_label;
  std::vector<Series> series;
};

Html draw(const Chart&);

}  // namespace shohin
