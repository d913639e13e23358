#include "shohin/kernels/reference/windows.h"

#include <algorithm>
#include <cmath>

namespace shohin::kernels::reference {
namespace {

Index windows_along(const Window& w, int axis, Index size, Index kernel) {
  return (w.before[axis] + size + w.after[axis] - (kernel - 1) * w.dilation[axis] - 1) / w.stride[axis] + 1;
}

bool is_inside(const Array& image, Index y, Index x) {
  return y >= 0 && y < image.shape[2] && x >= 0 && x < image.shape[3];
}

/// Calls `visit(input, weight, output)` with the three offsets of every multiply-add of a convolution.
template <class Visit>
void for_each_product(const Array& input, const Array& weight, const Array& output, const Window& w, Index groups,
                      Visit visit) {
  for_each_position(output.shape, [&](const Indices& out) {
    const Index group = out[1] / (weight.shape[0] / groups);
    for (Index ky = 0; ky < weight.shape[2]; ++ky) {
      for (Index kx = 0; kx < weight.shape[3]; ++kx) {
        const Index y = out[2] * w.stride[0] + ky * w.dilation[0] - w.before[0];
        const Index x = out[3] * w.stride[1] + kx * w.dilation[1] - w.before[1];
        if (!is_inside(input, y, x)) continue;
        for (Index c = 0; c < weight.shape[1]; ++c) {
          visit(input.offset(out[0], group * weight.shape[1] + c, y, x), weight.offset(out[1], c, ky, kx),
                output.offset(out[0], out[1], out[2], out[3]));
        }
      }
    }
  });
}

}  // namespace

Array convolution(const Array& x, const Array& weight, const Window& w, Index groups) {
  Array y({x.shape[0], weight.shape[0], windows_along(w, 0, x.shape[2], weight.shape[2]),
           windows_along(w, 1, x.shape[3], weight.shape[3])});
  for_each_product(x, weight, y, w, groups,
                   [&](Index i, Index k, Index o) { y.values[o] += x.values[i] * weight.values[k]; });
  return y;
}

Array convolution_input_gradient(const Array& gradient, const Array& weight, const Indices& input_shape,
                                 const Window& w, Index groups) {
  Array dx(input_shape);
  for_each_product(dx, weight, gradient, w, groups,
                   [&](Index i, Index k, Index o) { dx.values[i] += gradient.values[o] * weight.values[k]; });
  return dx;
}

Array convolution_weight_gradient(const Array& gradient, const Array& x, const Indices& weight_shape, const Window& w,
                                  Index groups) {
  Array dw(weight_shape);
  for_each_product(x, dw, gradient, w, groups,
                   [&](Index i, Index k, Index o) { dw.values[k] += gradient.values[o] * x.values[i]; });
  return dw;
}

Array transposed_convolution(const Array& x, const Array& weight, const Window& w, Index groups) {
  const auto size = [&](int axis) {
    return (x.shape[2 + axis] - 1) * w.stride[axis] + (weight.shape[2 + axis] - 1) * w.dilation[axis] + 1 -
           w.before[axis] - w.after[axis];
  };
  return convolution_input_gradient(x, weight, {x.shape[0], weight.shape[1] * groups, size(0), size(1)}, w, groups);
}

Array pool(const Array& x, std::array<Index, 2> kernel, const Window& w, Pool kind, bool round_up) {
  const auto windows = [&](int axis) {
    const Index size = x.shape[2 + axis];
    const Index whole = windows_along(w, axis, size, kernel[axis]);
    const bool leaves_some = whole == windows_along(w, axis, size - 1, kernel[axis]);
    return round_up && leaves_some && whole * w.stride[axis] < w.before[axis] + size ? whole + 1 : whole;
  };
  return generate({x.shape[0], x.shape[1], windows(0), windows(1)}, [&](const Indices& out) {
    std::vector<double> seen;
    for_each_position({kernel[0], kernel[1]}, [&](const Indices& k) {
      const Index y = out[2] * w.stride[0] + k[0] * w.dilation[0] - w.before[0];
      const Index column = out[3] * w.stride[1] + k[1] * w.dilation[1] - w.before[1];
      if (is_inside(x, y, column)) {
        seen.push_back(x.values[x.offset(out[0], out[1], y, column)]);
      } else if (kind == Pool::average_with_padding && y < x.shape[2] + w.after[0] &&
                 column < x.shape[3] + w.after[1]) {
        seen.push_back(0);
      }
    });
    if (kind == Pool::max) return std::ranges::max(seen);
    return std::accumulate(seen.begin(), seen.end(), 0.0) / static_cast<double>(seen.size());
  });
}

double sample_bilinear(const Array& x, Index n, Index c, double y, double column) {
  double sum = 0;
  for (const double row : {std::floor(y), std::floor(y) + 1}) {
    for (const double at : {std::floor(column), std::floor(column) + 1}) {
      if (!is_inside(x, std::lround(row), std::lround(at))) continue;
      sum += (1 - std::abs(y - row)) * (1 - std::abs(column - at)) *
             x.values[x.offset(n, c, std::lround(row), std::lround(at))];
    }
  }
  return sum;
}

Array resize(const Array& x, Index height, Index width, bool bilinear, bool align_corners) {
  const auto centre = [&](Index i, Index out, Index in) {
    if (align_corners) return static_cast<double>(i * (in - 1)) / static_cast<double>(std::max<Index>(1, out - 1));
    return std::clamp((static_cast<double>(i) + 0.5) * static_cast<double>(in) / static_cast<double>(out) - 0.5, 0.0,
                      static_cast<double>(in - 1));
  };
  return generate({x.shape[0], x.shape[1], height, width}, [&](const Indices& at) {
    if (!bilinear) return x[{at[0], at[1], at[2] * x.shape[2] / height, at[3] * x.shape[3] / width}];
    return sample_bilinear(x, at[0], at[1], centre(at[2], height, x.shape[2]), centre(at[3], width, x.shape[3]));
  });
}

}  // namespace shohin::kernels::reference
