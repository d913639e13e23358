// Branching as an operation on graphs.
#include <set>

#include "shohin/nas/branches/tree_network.h"
#include "shohin/nn/head.h"
#include "shohin/nn/zoo.h"
#include "support/checks.h"

namespace shohin::test {
namespace {

constexpr Index kSide = 32;
const std::vector<Task> kLabels{{"a", {"x", "y"}}, {"b", {"x", "y", "z"}}, {"c", {}, Task::Kind::regression}};
const std::vector<Task> kMixed{
    kLabels[0], {"depth", {}, Task::Kind::dense_regression}, {"mask", {"x", "y"}, Task::Kind::segmentation}};

Model model_of(const std::string& name, const std::vector<Task>& tasks) {
  return {
      name, with_new_heads(find_in_zoo(name).value().build(3, kSide, kSide, 2), tasks, 0), {{kSide, kSide}, 3}, tasks};
}

Tensors on_an_image(const Graph& network) {
  Random random(0, "image");
  return network({random_parameter(random, {1, 3, kSide, kSide})});
}

std::vector<Index> cuts_of(const std::string& name, const BranchLimits& limits = {}) {
  const Backbone backbone(model_of(name, kLabels));
  std::vector<Index> cuts;
  for (const Branch& branch : Tree(backbone).options(limits)) cuts.push_back(branch.layers);
  return cuts;
}

TEST_CASE("a chain can be cut after every layer, and a residual network between its blocks") {
  CHECK(cuts_of("mobilenet:0.1").size() == 28);
  CHECK(cuts_of("mobilenet:0.1", {5, 7}) == std::vector<Index>{5, 6, 7});
  // The stem, then blocks of two layers, three of which have a third on the shortcut.
  CHECK(cuts_of("resnet18:0.1") == std::vector<Index>{0, 1, 3, 5, 8, 10, 13, 15, 18, 20});
  check_refused([] { cuts_of("resnet18:0.1", {6, 7}); }, "cannot be cut between 6 and 7");
}

TEST_CASE("a task may leave from any layer of an earlier branch, and no place is offered twice") {
  const Backbone backbone(model_of("mobilenet:0.1", kLabels));
  const std::vector<Branch> options = Tree(backbone).with({0, 20}).options();
  CHECK(options.size() == 28 + 7);
  CHECK(std::ranges::count(options, Branch{1, 21}) == 1);
  CHECK(std::ranges::count(options, Branch{1, 20}) == 0);
  check_refused([&] { Tree(backbone).with({0, 20}).with({1, 20}); }, "cannot leave");
}

TEST_CASE("any tree starts with its backbone's outputs, and computes each shared layer once") {
  Random random(0, "trees");
  for (const auto& [name, tasks] : {std::pair{"mobilenet:0.1", kLabels},
                                    {"snas:4@1-1-1", kLabels},
                                    {"resnet18:0.1", kMixed},
                                    {"mobilenet-dense:0.1", kMixed}}) {
    CAPTURE(name);
    const Model model = model_of(name, tasks);
    const Backbone backbone(model);
    const std::vector<Floats> expected = eval_all(open_cpu({1}), on_an_image(model.network));
    CHECK(Tree(backbone).completed().cost().macs == summarise(model.network.outputs).total.macs);
    for (int i = 0; i < 4; ++i) {
      Tree tree(backbone);
      while (!tree.is_complete()) tree = tree.with(tree.options()[random.integer(0, std::ssize(tree.options()) - 1)]);
      const Graph graph = TreeNetwork(tree).graph();
      const std::vector<Floats> actual = eval_all(open_cpu({1}), on_an_image(graph));
      for (std::size_t t = 0; t < tasks.size(); ++t) CHECK(error_of(actual[t], expected[t]) < 1e-5);

      CHECK(summarise(graph.outputs).total.params == tree.cost().params);
      Plan plan = compile(open_cpu({1}), graph.outputs);
      plan.set(graph.inputs[0], Floats(graph.inputs[0].elements()));
      Index macs = 0;
      for (const Plan::WaveTime& wave : plan.profile()) macs += wave.macs;
      CHECK(macs == tree.cost().macs);
      std::set<std::string> names;
      for (const Parameter& p : graph.parameters())
        CHECK((p.kind() == Parameter::Kind::constant || names.insert(p.name()).second));
    }
  }
}

TEST_CASE("tasks have just the weights in common that lie before their cut") {
  const Backbone backbone(model_of("mobilenet:0.1", kLabels));
  const TreeNetwork network(Tree(backbone).with({0, 3}).with({}));
  const auto kernels_in_common = [&](std::size_t task) {
    const Parameters trunk = parameters_of({network.output(0)});
    return std::ranges::count_if(parameters_of({network.output(task)}),
                                 [&](const Parameter& p) { return p.rank() == 4 && std::ranges::count(trunk, p) > 0; });
  };
  CHECK(kernels_in_common(1) == 3);
  CHECK(kernels_in_common(2) == 0);
}

}  // namespace
}  // namespace shohin::test
