#include "shohin/nn/zoo.h"

#include <cmath>

#include "shohin/model/summary.h"
#include "shohin/nn/cell_network.h"
#include "shohin/nn/losses.h"
#include "support/checks.h"

namespace shohin::test {
namespace {

TEST_CASE("the zoo's networks have the parameters and MACs of their PyTorch twins") {
  struct Row {
    const char* name;
    Index size, outputs, params, macs;
  };
  for (const Row& row : {Row{"snas:12@4-10-4", 32, 10, 286'294, 52'763'520},
                         {"snas:36@6-6-6", 32, 10, 2'663'542, 422'218'368},
                         {"snas:24@8-8-2", 32, 10, 728'962, 196'986'624},
                         {"mobilenet:0.25", 64, 10, 215'642, 3'331'072},
                         {"mobilenet", 128, 10, 3'217'226, 185'387'008},
                         {"mobilenet-dense", 128, 1, 9'493'569, 567'582'720},
                         {"resnet9", 32, 10, 6'573'130, 379'261'952},
                         {"resnet18", 224, 1000, 11'689'512, 1'814'073'344}}) {
    INFO(std::string(row.name));
    const Cost cost = summarise(find_in_zoo(row.name)->build(3, row.size, row.size, row.outputs).outputs).total;
    CHECK(cost.params == row.params);
    CHECK(cost.nonzero_params == row.params);
    CHECK(cost.macs == row.macs);
  }
}

TEST_CASE("classifiers take sizes that their strides do not divide") {
  for (const char* name : {"snas:3@0-1-0", "mobilenet:0.1", "resnet9:0.1", "resnet18:0.1"}) {
    const Graph network = find_in_zoo(name)->build(1, 32, 32, 4);
    const Tensor odd = constant({3, 1, 13, 27}, Floats(Index{3} * 13 * 27, 1));
    CHECK(eval(network({odd})[0]).size() == 12);
  }
  CHECK(find_in_zoo("mobilenet-dense:0.1")->build(3, 41, 50, 2).outputs[0].shape() == Shape{1, 2, 41, 50});
}

TEST_CASE("a wrong zoo name says how it should look") {
  CHECK_FALSE(find_in_zoo("vgg16"));
  for (const char* name : {"snas", "snas:12", "snas:12@4-10", "snas:0@1-1-1", "snas:12@1-1-1x", "snas:12@1--1-1"}) {
    check_refused([&] { find_in_zoo(name); }, "12@4-10-4");
  }
  for (const char* name : {"mobilenet:", "mobilenet:0", "mobilenet:0,5", "mobilenet:nan", "mobilenet:100"}) {
    check_refused([&] { find_in_zoo(name); }, "mobilenet:0.5");
  }
}

TEST_CASE("a cell network is built from any genotype") {
  using enum CellEdge::Kind;
  const Cell cell{.nodes = {{{skip, 0}, {average_pool, 1}}}, .outputs = {2}};
  const Tensor x = input("x", {1, 3, 8, 8});
  // Stem 6*27+12. First cell: 2*(6*4+8) + (4*4+8) + 8. Second: (6*8+16) + (4*8+16) + (8*8+16) + 16. Head 8*2+2.
  CHECK(summarise({cell_network(Scope(), x, 2, {cell, cell, true}, Composition::doubling(2, {}))}).total.params ==
        174 + 96 + 208 + 18);
  const Cell broken{.nodes = {{{skip, 2}}}, .outputs = {2}};
  check_refused([&] { cell_network(Scope(), x, 2, {broken, broken}, Composition::doubling(2, {})); }, "reads state 2");
}

TEST_CASE("first weights depend on the seed and the name, and a name is one parameter") {
  const auto weights = [](std::uint64_t seed, const char* name) { return Scope(seed).uniform(name, {50}, 1).read(); };
  CHECK(weights(1, "a") == weights(1, "a"));
  CHECK(weights(1, "a") != weights(2, "a"));
  CHECK(weights(1, "a") != weights(1, "b"));
  const Scope s;
  CHECK((s / "x").filled("w", {2}, 0) == (s / "x").filled("w", {2}, 0));
  check_refused([&] { (s / "x").filled("w", {3}, 0); }, "'x.w' exists with the shape [2]");
}

TEST_CASE("a label past the classes is not ignored in silence") {
  const Tensor logits = constant({2, 2}, {0, 0, 0, 0});
  CHECK(eval(cross_entropy(logits, constant({2}, {0, 1})))[0] == doctest::Approx(0.693147));
  CHECK(std::isnan(eval(cross_entropy(logits, constant({2}, {1, 2})))[0]));
}

TEST_CASE("a loss does not broadcast its targets") {
  check_refused([] { l2_loss(input("y", {4, 1}), input("t", {4})); }, "need targets of shape [4, 1]");
  check_refused([] { cross_entropy(input("y", {4, 3}), input("t", {4, 3})); }, "need targets of shape [4]");
}

}  // namespace
}  // namespace shohin::test
