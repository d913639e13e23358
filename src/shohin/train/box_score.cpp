#include "shohin/train/box_score.h"

#include <numeric>

namespace shohin {
namespace {

bool is_optional(const Box& box) { return box.crowd || box.difficult; }

/// A detection lies in a crowd by the share of it that does.
double overlap_of(const Detection& found, const Box& truth) {
  const double shared = shared_area(found, truth);
  return shared > 0 ? shared / (truth.crowd ? area_of(found) : area_of(found) + area_of(truth) - shared) : 0;
}

}  // namespace

void BoxScore::match(std::span<const Box> truths, std::span<const Detection> detections, Class& all) {
  std::vector<std::uint16_t> taken(truths.size());
  std::vector<std::pair<std::size_t, double>> near;
  for (const Detection& found : detections) {
    near.clear();
    for (std::size_t i = 0; i < truths.size(); ++i) {
      if (const double iou = overlap_of(found, truths[i]); iou >= 0.5) near.emplace_back(i, iou);
    }
    // An object that must be found comes first, then the best overlap, then the last.
    std::ranges::sort(near, std::greater(),
                      [&](const auto& n) { return std::tuple(!is_optional(truths[n.first]), n.second, n.first); });
    Outcome& outcome = all.outcomes.emplace_back(found.score);
    for (int overlap = 0; overlap < kOverlaps; ++overlap) {
      const auto bit = static_cast<std::uint16_t>(1 << overlap);
      const auto best = std::ranges::find_if(near, [&](const auto& n) {
        return n.second >= 0.5 + 0.05 * overlap && ((taken[n.first] & bit) == 0 || truths[n.first].crowd);
      });
      if (best == near.end()) continue;
      taken[best->first] |= bit;
      (is_optional(truths[best->first]) ? outcome.ignored : outcome.correct) |= bit;
    }
  }
}

Index BoxScore::add(std::span<const Box> truths, std::span<const Detection> detections, float threshold) {
  std::map<Index, std::pair<std::vector<Box>, std::vector<Detection>>> by_class;
  for (const Box& box : truths) by_class[box.label].first.push_back(box);
  for (const Detection& found : detections) {
    if (auto& own = by_class[found.label].second; own.size() < kMostOfAClass) own.push_back(found);
  }
  Index mistakes = 0;
  for (const auto& [label, own] : by_class) {
    Class& all = classes_.at(label);
    const Index objects = std::ssize(own.first) - std::ranges::count_if(own.first, is_optional);
    all.objects += objects;
    match(own.first, own.second, all);
    mistakes += objects;
    for (const Outcome& o : std::span(all.outcomes).last(own.second.size())) {
      if (o.score >= threshold && (o.ignored & 1) == 0) mistakes += (o.correct & 1) != 0 ? -1 : 1;
    }
  }
  return mistakes;
}

std::vector<double> BoxScore::precisions(Index label, int overlap) const {
  const auto objects = static_cast<double>(classes_[label].objects);
  if (objects == 0) return {};
  std::vector<Outcome> outcomes = classes_[label].outcomes;
  std::ranges::stable_sort(outcomes, std::greater(), &Outcome::score);
  std::vector<double> best(kRecalls);
  double correct = 0;
  double answered = 0;
  int reached = 0;  // The highest recall on the grid so far.
  for (const Outcome& outcome : outcomes) {
    if ((outcome.ignored >> overlap & 1) != 0) continue;
    correct += outcome.correct >> overlap & 1;
    while (reached + 1 < kRecalls && correct / objects >= 0.01 * (reached + 1)) ++reached;
    best[reached] = std::max(best[reached], correct / ++answered);
  }
  for (int i = kRecalls - 2; i >= 0; --i) best[i] = std::max(best[i], best[i + 1]);
  return best;
}

double BoxScore::average_precision(Index label, int overlap) const {
  const std::vector<double> curve = precisions(label, overlap);
  return curve.empty() ? NAN : std::accumulate(curve.begin(), curve.end(), 0.0) / kRecalls;
}

double BoxScore::mean_average_precision(int overlaps) const {
  double total = 0;
  double count = 0;
  for (Index label = 0; label < std::ssize(classes_); ++label) {
    for (int overlap = 0; overlap < overlaps && classes_[label].objects > 0; ++overlap)
      total += average_precision(label, overlap), ++count;
  }
  return total / std::max(count, 1.0);
}

std::vector<ClassTally> BoxScore::tallies(float threshold) const {
  std::vector<ClassTally> all;
  for (const auto& [objects, outcomes] : classes_) {
    ClassTally& tally = all.emplace_back(objects);
    for (const Outcome& outcome : outcomes) {
      if (outcome.score < threshold || (outcome.ignored & 1) != 0) continue;
      ++tally.answered;
      tally.correct += outcome.correct & 1;
    }
  }
  return all;
}

BoxScore::Summary BoxScore::at(float threshold) const {
  std::vector<ClassTally> present = tallies(threshold);
  std::erase_if(present, [](const ClassTally& tally) { return tally.labelled == 0; });
  const auto count = static_cast<double>(present.size());
  Summary mean;
  for (const ClassTally& tally : present) {
    if (tally.correct == 0) continue;
    mean.precision += tally.precision() / count;
    mean.recall += tally.recall() / count;
    mean.f1 += 2 / (1 / tally.precision() + 1 / tally.recall()) / count;
  }
  return mean;
}

float BoxScore::best_threshold() const {
  std::vector<float> best;
  double best_f1 = 0;
  for (int hundredths = 1; hundredths < 100; ++hundredths) {
    const float threshold = static_cast<float>(hundredths) / 100;
    const double f1 = at(threshold).f1;
    if (f1 > best_f1) best.clear(), best_f1 = f1;
    if (f1 == best_f1) best.push_back(threshold);
  }
  return best[best.size() / 2];
}

}  // namespace shohin
