#include "shohin/nas/regression_trees.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "shohin/core/random.h"

namespace shohin {
namespace {

constexpr int kTrees = 100;
constexpr int kAnyDepth = std::numeric_limits<int>::max();
constexpr int kBoostedDepth = 3;
constexpr double kBoostingRate = 0.1;

struct Tree {
  struct Node {
    double value = 0;  // A leaf's prediction, or the largest value of the feature that goes left.
    int feature = -1;  // None in a leaf.
    int right = 0;     // The left child is the next node.
  };
  std::vector<Node> nodes;

  double operator()(std::span<const double> features) const {
    const Node* node = nodes.data();
    while (node->feature >= 0) node = features[node->feature] <= node->value ? node + 1 : &nodes[node->right];
    return node->value;
  }
};

struct Ensemble {
  std::vector<Tree> trees;
  double offset = 0;
  double scale = 1;

  double operator()(std::span<const double> features) const {
    double sum = 0;
    for (const Tree& tree : trees) sum += tree(features);
    return offset + scale * sum;
  }
};

/// Grows trees on the same features. Each feature is sorted once: a node owns the same range in every column, and a
/// split partitions that range without changing the order.
class Grower {
 public:
  Grower(const Examples& examples, std::uint64_t seed)
      : random_(seed, "splits"), sorted_(examples.features[0].size()), goes_left_(examples.targets.size()) {
    for (int feature = 0; Column& column : sorted_) {
      for (int row = 0; const auto& features : examples.features) column.push_back({features[feature], row++});
      std::ranges::stable_sort(column, {}, &Entry::value);
      features_.push_back(feature++);
    }
  }

  /// Each row counts as often as `counts` says, or once if that is empty.
  Tree grow(std::span<const double> targets, int depth, std::span<const int> counts = {}) {
    targets_ = targets;
    columns_ = sorted_;
    if (!counts.empty()) {
      for (Column& column : columns_) {
        for (Entry& entry : column) entry.count = counts[entry.row];
        std::erase_if(column, [](const Entry& entry) { return entry.count == 0; });
      }
    }
    Tree tree;
    add_node(tree, {0, columns_[0].size()}, depth);
    return tree;
  }

 private:
  struct Entry {
    double value;
    int row;
    int count = 1;
  };
  using Column = std::vector<Entry>;
  struct Range {
    std::size_t first, size;
  };
  struct Totals {
    double count = 0;
    double mean = 0;
    bool is_pure = true;
  };
  struct Split {
    int feature = -1;
    std::size_t left_size = 0;
  };

  std::span<Entry> entries(int feature, Range range) { return {&columns_[feature][range.first], range.size}; }

  Totals totals_of(std::span<const Entry> rows) const {
    const double first = targets_[rows[0].row];
    Totals totals;
    double sum = 0;
    for (const Entry& entry : rows) {
      totals.count += entry.count;
      sum += entry.count * (targets_[entry.row] - first);
      totals.is_pure &= targets_[entry.row] == first;
    }
    totals.mean = first + sum / totals.count;
    return totals;
  }

  /// Around the node's mean, the sums of the two sides cancel. So the squared error falls in proportion to
  /// sum² / (left count * right count), which is also what Friedman's criterion ranks by.
  Split best_split(Range range, const Totals& totals) {
    Split best;
    double best_gain = -1;
    random_.shuffle(features_);
    for (const int feature : features_) {
      const std::span<const Entry> rows = entries(feature, range);
      double count = 0;
      double sum = 0;
      for (std::size_t i = 0; rows[i].value < rows.back().value; ++i) {
        count += rows[i].count;
        sum += rows[i].count * (targets_[rows[i].row] - totals.mean);
        const double gain = sum * sum / (count * (totals.count - count));
        if (gain <= best_gain || rows[i].value == rows[i + 1].value) continue;
        best_gain = gain;
        best = {feature, i + 1};
      }
    }
    return best;
  }

  void partition(Range range, Split split) {
    for (std::size_t i = 0; const Entry& entry : entries(split.feature, range))
      goes_left_[entry.row] = i++ < split.left_size;
    right_.resize(range.size);
    for (const int feature : features_) {
      // Each entry is written to both sides, as a branch on its side could not be predicted.
      const std::span<Entry> rows = entries(feature, range);
      auto left = rows.begin();
      auto right = right_.begin();
      for (const Entry entry : rows) {
        *left = *right = entry;
        left += goes_left_[entry.row];
        right += 1 - goes_left_[entry.row];
      }
      std::copy(right_.begin(), right, left);
    }
  }

  void add_node(Tree& tree, Range range, int depth) {
    const Totals totals = totals_of(entries(0, range));
    const Split split = depth == 0 || totals.is_pure ? Split{} : best_split(range, totals);
    if (split.feature < 0) return tree.nodes.push_back({totals.mean});

    const double below = entries(split.feature, range)[split.left_size - 1].value;
    const double above = entries(split.feature, range)[split.left_size].value;
    const double middle = std::midpoint(below, above);
    const std::size_t node = tree.nodes.size();
    tree.nodes.push_back({middle < above ? middle : below, split.feature});
    partition(range, split);
    add_node(tree, {range.first, split.left_size}, depth - 1);
    tree.nodes[node].right = static_cast<int>(tree.nodes.size());
    add_node(tree, {range.first + split.left_size, range.size - split.left_size}, depth - 1);
  }

  Random random_;
  std::vector<Column> sorted_;
  std::vector<int> features_;

  // Of the tree that is growing.
  std::span<const double> targets_;
  std::vector<Column> columns_;
  std::vector<int> goes_left_;
  Column right_;
};

}  // namespace

Regressor fit_tree(const Examples& examples, std::uint64_t seed) {
  return Grower(examples, seed).grow(examples.targets, kAnyDepth);
}

Regressor fit_forest(const Examples& examples, std::uint64_t seed) {
  const Index rows = std::ssize(examples.targets);
  Grower grower(examples, seed);
  Random random(seed, "bootstrap");
  Ensemble forest{.scale = 1.0 / kTrees};
  while (forest.trees.size() < kTrees) {
    std::vector<int> counts(rows);
    for (Index draw = 0; draw < rows; ++draw) ++counts[random.integer(0, rows - 1)];
    forest.trees.push_back(grower.grow(examples.targets, kAnyDepth, counts));
  }
  return forest;
}

Regressor fit_boosting(const Examples& examples, std::uint64_t seed) {
  Grower grower(examples, seed);
  const Tree mean = grower.grow(examples.targets, 0);
  Ensemble boosted{.offset = mean({}), .scale = kBoostingRate};
  std::vector<double> residuals = examples.targets;
  for (double& residual : residuals) residual -= boosted.offset;
  while (boosted.trees.size() < kTrees) {
    const Tree& tree = boosted.trees.emplace_back(grower.grow(residuals, kBoostedDepth));
    for (std::size_t row = 0; row < residuals.size(); ++row)
      residuals[row] -= kBoostingRate * tree(examples.features[row]);
  }
  return boosted;
}

}  // namespace shohin
