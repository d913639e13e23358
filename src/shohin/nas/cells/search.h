// Finds the best trade-offs among networks composed of one pair of cells: van Ipenburg, Sapra and Pimentel.
#pragma once

#include "shohin/nas/cells/evolution.h"
#include "shohin/nas/workshop.h"
#include "shohin/nn/genotype.h"

namespace shohin {

struct CellOptions {
  enum class Method : std::uint8_t { evolve, grid };
  static constexpr std::array kMethodNames{"evolve", "grid"};
  enum class Space : std::uint8_t { free, grid, paper };
  static constexpr std::array kSpaceNames{"free", "grid", "paper"};

  Method method = Method::evolve;
  Space space = Space::free;  // A free one goes up to the rule's most channels and cells.
  GridRule rule;
  std::string genotype = "mild";  // A name or a file.
  EvolutionOptions evolution;
  Budget budget;
  EnergyOptions energy;

  /// What comes before a composition in a zoo name.
  std::string family() const { return genotype == "mild" ? "snas:" : "cells:" + genotype + ':'; }
};

class CellSearch {
 public:
  /// The session gives the images, the tasks and the recipe of a full training. If that has no epochs, the trainings
  /// share its time equally. It must outlive the search. Throws an InputError.
  CellSearch(const Session&, CellOptions);

  /// Throws a BudgetError if even the least of the space exceeds the budget.
  void require_budget() const;
  /// What it would start with, untrained and untimed.
  CellResult list() const;
  /// For people.
  std::string description() const;

  /// Goes on from the trials in the workshop's folder, and keeps that up to date. Throws SearchStopped.
  /// Each rank trains trials of its own, and only the first gets the result.
  CellResult run(Workshop&) const;

 private:
  Model model_of(const Composition&) const;
  /// That the budget admits, if it admits any.
  Composition least() const;
  CellResult empty_result() const;
  CellSpace make_space() const;
  std::optional<Proposal> propose(const CellResult&) const;
  double seconds_for_trials(const CellResult&) const;
  double brief_seconds(const CellResult&) const;
  double seconds_for(CellTrial::Stage, const CellResult&) const;
  CellTrial appraise(const Proposal&, const CellResult&) const;
  bool begin_trial(CellResult&) const;
  void train(CellTrial&, Workshop&, const std::function<void()>& between_steps) const;
  double ranks() const { return session_.ranks().size(); }

  const Session& session_;
  CellOptions options_;
  Genotype genotype_;
  CellSpace space_;
  bool has_sensors_;
};

}  // namespace shohin
