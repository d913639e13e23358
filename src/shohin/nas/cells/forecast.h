// What the trials so far say of any composition.
#pragma once

#include "shohin/nas/cells/trial.h"
#include "shohin/nas/gaussian_process.h"

namespace shohin {

/// Grows with a composition's multiply-adds, and needs no network.
double rough_work(const Composition&);

class Forecast {
 public:
  struct Outlook {
    GaussianProcess::Belief brief, full;  // Of the merit.
    double log_params, log_latency;
    double seconds;  // Of a full training.
    double load;     // As Budget has it, and 0 without a budget.
  };

  /// A brief training takes `brief_share` of a full one.
  Forecast(std::span<const CellTrial>, const Budget&, double brief_share);

  Outlook operator()(const Composition&) const;

 private:
  bool has_budget_;
  GaussianProcess params_, latency_, seconds_, load_, brief_;
  GaussianProcess gain_;  // From brief to full.
};

}  // namespace shohin
