// Reference kernels on [batch, channels, height, width].
#pragma once

#include <array>

#include "shohin/kernels/reference/array.h"

namespace shohin::kernels::reference {

/// Each pair is for the height, then the width.
struct Window {
  std::array<Index, 2> stride{1, 1}, dilation{1, 1}, before{}, after{};
};

Array convolution(const Array& x, const Array& weight, const Window&, Index groups);
Array convolution_input_gradient(const Array& gradient, const Array& weight, const Indices& input_shape, const Window&,
                                 Index groups);
Array convolution_weight_gradient(const Array& gradient, const Array& x, const Indices& weight_shape, const Window&,
                                  Index groups);
Array transposed_convolution(const Array& x, const Array& weight, const Window&, Index groups);

enum class Pool : std::uint8_t { max, average, average_with_padding };
Array pool(const Array& x, std::array<Index, 2> kernel, const Window&, Pool, bool round_up = false);

/// The image's value between its pixels. Outside it is zero.
double sample_bilinear(const Array& x, Index n, Index c, double y, double column);
Array resize(const Array& x, Index height, Index width, bool bilinear, bool align_corners = false);

}  // namespace shohin::kernels::reference
