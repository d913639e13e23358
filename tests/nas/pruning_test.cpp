#include <cmath>
#include <numbers>

#include "shohin/model/model_file.h"
#include "shohin/nas/prune/search.h"
#include "shohin/nn/zoo.h"
#include "support/checks.h"

namespace shohin::test {
namespace {

TEST_CASE("the hybrid beats random search and plain RSA on functions whose optimum is off the origin") {
  using Function = double (*)(double offset, std::size_t axis);
  const std::array<Function, 3> functions{
      [](double d, std::size_t) { return d * d; },
      [](double d, std::size_t axis) { return std::abs(d) * static_cast<double>(axis + 1); },
      [](double d, std::size_t) { return 10 * d * d + 0.3 * (1 - std::cos(10 * std::numbers::pi * d)); }};
  for (const Function term : functions) {
    for (const float near : {0.3F, 0.8F}) {
      const auto total_over_seeds = [&](Metaheuristic method) {
        double total = 0;
        for (std::uint64_t seed = 0; seed < 10; ++seed) {
          const Floats optimum = Random(seed, "optimum").uniforms(20, near - 0.15F, near + 0.15F);
          const auto value_at = [&](const Position& x) {
            double sum = 0;
            for (std::size_t j = 0; j < x.size(); ++j) sum += term(x[j] - optimum[j], j);
            return sum;
          };
          const Minimum found =
              minimise(value_at, {.method = method, .dimensions = 20, .evaluations = 600, .seed = seed});
          CHECK(found.progress.size() == 600);
          total += found.progress.back();
        }
        return total / 10;
      };
      const std::array means{total_over_seeds(Metaheuristic::rsa_ffo), total_over_seeds(Metaheuristic::rsa),
                             total_over_seeds(Metaheuristic::firefly), total_over_seeds(Metaheuristic::genetic),
                             total_over_seeds(Metaheuristic::random)};
      INFO("hybrid ", means[0], ", RSA ", means[1], ", firefly ", means[2], ", genetic ", means[3], ", random ",
           means[4]);
      CHECK(means[0] < 0.7 * std::min(means[1], means[4]));
      CHECK(std::max(means[2], means[3]) < means[4]);
    }
  }
}

TEST_CASE("every rule and every repaired candidate meets both targets, and a repair uses them up") {
  const Graph network = find_in_zoo("resnet9:0.25")->build(3, 32, 32, 10);
  const Cost whole = summarise(network.outputs).total;
  const std::vector<PrunableLayer> layers = prunable_layers(network);
  const Allowance allowance = allowance_for(network, layers, whole, {.params = 8, .macs = 6});
  const Snapshot dense = snapshot_of(network.parameters());
  const auto shares_used = [&](const KeepRatios& keep) {
    for (std::size_t i = 0; const PrunableLayer& layer : layers)
      layer.weight().set_mask(mask_of_largest(layer.importances(), layer.kept_at(keep[i++])));
    const Cost cost = summarise(network.outputs).total;
    for (const PrunableLayer& layer : layers) layer.weight().set_mask(Floats(layer.size(), 1));
    restore(network.parameters(), dense);
    return std::minmax({8.0 * static_cast<double>(cost.nonzero_params) / static_cast<double>(whole.params),
                        6.0 * static_cast<double>(cost.nonzero_macs) / static_cast<double>(whole.macs)});
  };
  for (const PruningRule rule : {PruningRule::uniform, PruningRule::global, PruningRule::erk, PruningRule::lamp}) {
    const double tighter = shares_used(allowance.by_rule(rule)).second;
    CHECK((tighter <= 1 && tighter > 0.99));
  }
  Random random(0, "repair");
  for (int round = 0; round < 5; ++round) {
    const Floats drawn = random.uniforms(std::ssize(layers), 0.05F, 0.5F);
    const auto [looser, tighter] = shares_used(allowance.repaired({drawn.begin(), drawn.end()}));
    CHECK((tighter <= 1 && looser > 0.9));
  }
  CHECK_THROWS_AS(allowance_for(network, layers, whole, {.params = 1000}), BudgetError);
}

TEST_CASE("a file stores only the weights that are kept, and is refused if their zeros would not fit") {
  const Model model{"",
                    find_in_zoo("resnet9:0.25")->build(3, 8, 8, 2),
                    {{8, 8}, 3, {Floats(3, 0), Floats(3, 1)}},
                    {{"class", {"a", "b"}}}};
  const std::size_t dense = encode(model).size();
  for (const PrunableLayer& layer : prunable_layers(model.network))
    layer.weight().set_mask(mask_of_largest(layer.importances(), layer.size() / 10));
  const Bytes file = encode(model);
  CHECK(6 * file.size() < dense);
  CHECK(snapshot_of(decode_model(file).network.parameters()) == snapshot_of(model.network.parameters()));
  check_refused([&] { decode_model(file, Weights::borrowed, dense / 2); }, "memory limit");
}

}  // namespace
}  // namespace shohin::test
