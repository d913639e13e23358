#include <cmath>

#include "ops/cases.h"

namespace shohin::test {
namespace {

struct Unary {
  const char* name;
  Tensor (*op)(const Tensor&);
  double (*reference)(double);
  float low, high;
};

constexpr Unary kUnary[] = {
    {"relu", relu, [](double x) { return std::max(x, 0.0); }, -2, 2},
    {"relu6", relu6, [](double x) { return std::clamp(x, 0.0, 6.0); }, -4, 10},
    {"silu", silu, [](double x) { return x / (1 + std::exp(-x)); }, -8, 8},
    {"sigmoid", sigmoid, [](double x) { return 1 / (1 + std::exp(-x)); }, -8, 8},
    {"saturated sigmoid", sigmoid, [](double x) { return 1 / (1 + std::exp(-x)); }, -300, 300},
    {"softplus", softplus, [](double x) { return std::log1p(std::exp(x)); }, -20, 20},
    {"exp", exp, [](double x) { return std::exp(x); }, -3, 3},
    {"log", log, [](double x) { return std::log(x); }, 0.05F, 9},
    {"sqrt", sqrt, [](double x) { return std::sqrt(x); }, 0.05F, 9},
    {"abs", abs, [](double x) { return std::abs(x); }, -2, 2},
    {"tanh", tanh, [](double x) { return std::tanh(x); }, -4, 4},
    {"erf", erf, [](double x) { return std::erf(x); }, -4, 4},
    {"erf near zero", erf, [](double x) { return std::erf(x); }, -0.2F, 0.2F},
    {"saturated erf", erf, [](double x) { return std::erf(x); }, -300, 300},
    {"scalar arithmetic", [](const Tensor& x) { return (2 - x * 3 + 1) / 4 - 5 / x; },
     [](double x) { return (2 - x * 3 + 1) / 4 - 5 / x; }, 1, 2},
};

struct Binary {
  const char* name;
  Tensor (*op)(const Tensor&, const Tensor&);
  double (*reference)(double, double);
};

constexpr Binary kBinary[] = {{"add", operator+, [](double a, double b) { return a + b; }},
                              {"subtract", operator-, [](double a, double b) { return a - b; }},
                              {"multiply", operator*, [](double a, double b) { return a * b; }},
                              {"divide", operator/, [](double a, double b) { return a / b; }},
                              {"maximum", maximum, [](double a, double b) { return std::max(a, b); }},
                              {"minimum", minimum, [](double a, double b) { return std::min(a, b); }}};

}  // namespace

Cases elementwise_cases() {
  Cases cases;
  for (const Unary& u : kUnary) {
    for (const Shape& shape : std::vector<Shape>{{}, {341}, {3, 5, 7, 3}, {16, 2, 29, 31}}) {
      cases.push_back({fmt::format("{} of {}", u.name, to_string(shape)),
                       {{shape, u.low, u.high}},
                       [u](const Tensors& in) { return u.op(in[0]); },
                       [u](const Arrays& in) { return ref::map(in[0], u.reference); }});
    }
  }

  const std::vector<std::pair<Shape, Shape>> shapes{{{16, 3, 5, 5}, {16, 3, 5, 5}},
                                                    {{6, 3, 5, 4}, {}},
                                                    {{1}, {4, 7}},
                                                    {{8, 3, 2, 5}, {3, 1, 1}},
                                                    {{1, 5, 1, 1}, {2, 5, 3, 3}},
                                                    {{24, 5, 3, 2}, {24, 5, 1, 1}},
                                                    {{4, 1, 1, 1}, {4, 3, 2, 5}},
                                                    {{6, 1, 4}, {5, 1}},
                                                    {{4, 6, 3, 6}, {6}},
                                                    {{1, 1}, {1}},
                                                    {{5}, {1, 5}},
                                                    {{4, 1, 3, 3}, {1, 6, 1, 1}}};
  for (const Binary& b : kBinary) {
    for (const auto& [left, right] : shapes) {
      cases.push_back({fmt::format("{} of {} and {}", b.name, to_string(left), to_string(right)),
                       {{left}, {right, 0.5F, 2}},
                       [b](const Tensors& in) { return b.op(in[0], in[1]); },
                       [b](const Arrays& in) { return ref::zip(in[0], in[1], b.reference); }});
    }
  }
  cases.push_back({"equal",
                   {{.shape = {6, 5, 3}, .differentiated = false}},
                   [](const Tensors& in) { return equal(in[0], abs(in[0])); },
                   [](const Arrays& in) { return ref::map(in[0], [](double x) { return x >= 0 ? 1 : 0; }); }});
  return cases;
}

}  // namespace shohin::test
