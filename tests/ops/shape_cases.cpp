#include <cmath>

#include "ops/cases.h"

namespace shohin::test {
namespace {

const std::vector<Shape> kShapes{{19}, {6, 5}, {1, 5, 4, 7}, {3, 4, 5, 6}, {24, 5, 6, 4}, {4, 4, 4, 4, 4}};

void add_along_each_axis(const Shape& shape, Cases& cases) {
  for (Index axis = 0; axis < std::ssize(shape); ++axis) {
    const Index size = shape[axis];
    const auto name = [&](const char* op) { return fmt::format("{} of {} along {}", op, to_string(shape), axis); };
    if (size > 2) {
      cases.push_back({name("slice"),
                       {{shape}},
                       [=](const Tensors& in) { return slice(in[0], axis, {1, -1}); },
                       [=](const Arrays& in) { return ref::take(in[0], axis, 1, 1, size - 2); }});
      for (const bool mirror : {false, true}) {
        cases.push_back(
            {name(mirror ? "reflecting pad" : "edge pad"),
             {{shape}},
             [=](const Tensors& in) { return pad(in[0], axis, 2, 1, mirror ? Border::reflect : Border::edge); },
             [=](const Arrays& in) { return ref::extend(in[0], axis, 2, 1, mirror); }});
      }
    }
    cases.push_back({name("strided slice"),
                     {{shape}},
                     [=](const Tensors& in) { return slice(in[0], axis, {.step = 2}); },
                     [=](const Arrays& in) { return ref::take(in[0], axis, 0, 2, (size + 1) / 2); }});
    cases.push_back({name("pad"),
                     {{shape}},
                     [=](const Tensors& in) { return pad(in[0], axis, 2, 1); },
                     [=](const Arrays& in) { return ref::take(in[0], axis, -2, 1, size + 3); }});
    Shape other = shape;
    other[axis] = 2;
    cases.push_back({name("concat"),
                     {{shape}, {other}},
                     [=](const Tensors& in) { return concat({in[0], in[1], in[0]}, axis); },
                     [=](const Arrays& in) { return ref::concat(ref::concat(in[0], in[1], axis), in[0], axis); }});
    cases.push_back({name("softmax"),
                     {{shape, -3, 3}},
                     [=](const Tensors& in) { return softmax(in[0], axis); },
                     [=](const Arrays& in) { return ref::softmax(in[0], axis); }});
    cases.push_back(
        {name("log_softmax"),
         {{shape, 95, 105}},
         [=](const Tensors& in) { return log_softmax(in[0], axis - in[0].rank()); },
         [=](const Arrays& in) { return ref::map(ref::softmax(in[0], axis), [](double p) { return std::log(p); }); }});
  }
}

void add_reductions(const Shape& shape, const Shape& axes, Cases& cases) {
  const auto add = [&](const char* name, Tensor (*op)(const Tensor&, const Reduce&),
                       Array (*reference)(const Array&, const Shape&)) {
    cases.push_back({fmt::format("{} of {} over {}", name, to_string(shape), to_string(axes)),
                     {{shape, -0.5F, 1}},
                     [=](const Tensors& in) { return op(in[0], {axes, true}); },
                     [=](const Arrays& in) { return reference(in[0], axes); }});
  };
  add("sum", sum, ref::sum);
  add("mean", mean, ref::mean);
  add("max", max, ref::max);
}

}  // namespace

Cases shape_cases() {
  Cases cases;
  for (const Shape& shape : kShapes) add_along_each_axis(shape, cases);
  add_along_each_axis({2, 3, 4000}, cases);

  add_reductions({77}, {0}, cases);
  for (const Shape& shape : std::vector<Shape>{{1, 3, 4, 5}, {24, 3, 5, 2}}) {
    for (const Shape& axes : std::vector<Shape>{{0}, {1}, {2}, {3}, {2, 3}, {0, 2, 3}, {0, 1}, {0, 1, 2, 3}})
      add_reductions(shape, axes, cases);
  }

  const std::vector<std::pair<Shape, Shape>> reshapes{{{16, 3, 2, 2}, {16, 12}}, {{8, 6, 1, 1}, {8, 6}},
                                                      {{6, 4, 5}, {4, 30}},      {{120}, {4, 5, 6}},
                                                      {{1, 6, 10}, {60}},        {{12, 5, 6}, {12, 5, 2, 3}}};
  for (const auto& [from, to] : reshapes) {
    cases.push_back({fmt::format("reshape of {} to {}", to_string(from), to_string(to)),
                     {{from}},
                     [shape = to](const Tensors& in) { return reshape(in[0], shape); },
                     [shape = to](const Arrays& in) { return ref::reshape(in[0], shape); }});
  }
  const std::vector<std::pair<Shape, Shape>> transposes{{{6, 5}, {1, 0}},
                                                        {{8, 3, 4, 5}, {0, 2, 3, 1}},
                                                        {{3, 4, 5, 6}, {2, 0, 3, 1}},
                                                        {{16, 2, 3, 4, 5}, {0, 2, 1, 3, 4}},
                                                        {{1, 7, 1, 1}, {0, 2, 3, 1}}};
  for (const auto& [shape, axes] : transposes) {
    cases.push_back({fmt::format("transpose of {} by {}", to_string(shape), to_string(axes)),
                     {{shape}},
                     [order = axes](const Tensors& in) { return transpose(in[0], order); },
                     [order = axes](const Arrays& in) { return ref::transpose(in[0], order); }});
  }
  cases.push_back({"broadcast_to",
                   {{{3, 1, 5}}},
                   [](const Tensors& in) { return broadcast_to(in[0], {4, 3, 2, 5}); },
                   [](const Arrays& in) { return ref::zip(in[0], Array({4, 3, 2, 5}), std::plus<>()); }});
  return cases;
}

}  // namespace shohin::test
