// Searches the unit cube for the least of a function that is costly and has no gradient.
#pragma once

#include <array>
#include <functional>
#include <span>

#include "shohin/core/random.h"
#include "shohin/train/ranks.h"

namespace shohin {

using Position = std::vector<double>;

enum class Metaheuristic : std::uint8_t {
  rsa_ffo,  // Ours: reptiles' moves about the best point early, and fireflies' later. See docs/pruning.md.
  rsa,      // Abualigah et al., 2022, as their own code has it. It drifts to the origin.
  firefly,  // Yang, 2010.
  genetic,
  random,
};

struct Minimisation {
  Metaheuristic method = Metaheuristic::rsa_ffo;
  /// The first members. The others are drawn from Gaussians about them, or from the whole cube if there are none.
  std::vector<Position> seeds;
  std::size_t dimensions = 0;
  Index evaluations = 200;
  std::uint64_t seed = 0;
  double spread = 0.08;  // Of the Gaussians at the start.
  /// May move a position, to one that meets its constraints.
  std::function<void(Position&)> repair = [](Position&) {};
  RanksPtr ranks = alone();  // Each evaluates one of as many positions at a time.
};

struct Minimum {
  Position position;
  std::vector<double> progress;  // The least value so far, after each evaluation.
};

/// A NaN counts as the worst value.
Minimum minimise(const std::function<double(const Position&)>& value_at, const Minimisation&);

}  // namespace shohin
