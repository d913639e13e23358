#include "shohin/nas/optimisers.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace shohin {
namespace {

constexpr std::size_t kMembers = 12;

struct Member {
  Position position;
  double value;
};

class Swarm {
 public:
  Swarm(const std::function<double(const Position&)>& value_at, const Minimisation& task)
      : value_at_(value_at), task_(task), random_(task.seed, "swarm") {}

  Minimum run() {
    const std::vector<Position>& seeds = task_.seeds;
    const auto size = std::max<std::size_t>({kMembers, seeds.size(), static_cast<std::size_t>(task_.ranks->size())});
    while (members_.size() < size && !is_over()) {
      const std::size_t first = members_.size();
      for (Member& founder :
           evaluate(size - first, [&](std::size_t k) { return first + k < seeds.size() ? seeds[first + k] : fresh(); }))
        members_.push_back(std::move(founder));
    }
    for (std::size_t i = 0; !is_over(); i %= size) {
      if (i == 0) swing_ = 2 * static_cast<double>(random_.integer(-1, 1)) * (1 - time());
      for (const Member& child : evaluate(size - i, [&](std::size_t k) { return move(members_[i + k]); })) {
        // A firefly goes where it is drawn. A child of the genetic algorithm takes the worst member's place.
        Member& rival = task_.method == Metaheuristic::genetic ? *std::ranges::max_element(members_, {}, &Member::value)
                                                               : members_[i];
        if (child.value < rival.value || task_.method == Metaheuristic::firefly) rival = child;
        ++i;
      }
    }
    return {best_.position, progress_};
  }

 private:
  bool is_over() const { return std::ssize(progress_) >= task_.evaluations; }
  double time() const { return static_cast<double>(progress_.size()) / static_cast<double>(task_.evaluations); }
  double uniform() { return random_.uniform(); }
  double gaussian() {
    const double radius = std::sqrt(-2 * std::log(uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }
  const Member& anyone() { return members_[random_.integer(0, std::ssize(members_) - 1)]; }
  /// A Gaussian step that shrinks to a fifth.
  double mutation() { return task_.spread * (1 - 0.8 * time()) * gaussian(); }

  template <class Coordinate>
  Position each(Coordinate coordinate) {
    Position position(task_.dimensions);
    for (std::size_t j = 0; j < position.size(); ++j) position[j] = coordinate(j);
    return position;
  }

  /// A position for each rank, but no more than `most`. All ranks make all of them.
  std::vector<Member> evaluate(std::size_t most, const std::function<Position(std::size_t)>& make) {
    const Ranks& ranks = *task_.ranks;
    std::vector<Member> batch(
        std::min<std::size_t>({most, static_cast<std::size_t>(ranks.size()), task_.evaluations - progress_.size()}));
    for (std::size_t k = 0; k < batch.size(); ++k) {
      batch[k].position = make(k);
      for (double& x : batch[k].position) x = std::clamp(x, 0.0, 1.0);
      task_.repair(batch[k].position);
    }
    const double own = ranks.rank() < std::ssize(batch) ? value_at_(batch[ranks.rank()].position) : NAN;
    const std::vector<double> values = ranks.gather_numbers({own});
    for (std::size_t k = 0; Member& member : batch) {
      member.value = std::isnan(values[k]) ? INFINITY : values[k];
      ++k;
      if (progress_.empty() || member.value < best_.value) best_ = member;
      progress_.push_back(best_.value);
    }
    return batch;
  }

  Position fresh() {
    if (task_.seeds.empty()) return each([&](std::size_t) { return uniform(); });
    const Position& seed = task_.seeds[random_.integer(0, std::ssize(task_.seeds) - 1)];
    return each([&](std::size_t j) { return seed[j] + task_.spread * gaussian(); });
  }

  Position move(const Member& member) {
    switch (task_.method) {
      case Metaheuristic::rsa_ffo: return as_hybrid(member);
      case Metaheuristic::rsa: return as_reptile(member.position);
      case Metaheuristic::firefly: return as_firefly(member);
      case Metaheuristic::genetic: return as_child();
      case Metaheuristic::random: break;
    }
    return fresh();
  }

  /// High walking, belly walking, coordinated hunting and cooperative hunting, each for a quarter of the time.
  Position as_reptile(const Position& own) {
    constexpr double kAlpha = 0.1;
    constexpr double kBeta = 0.005;
    constexpr double kTiny = 2.2e-16;
    const double mean = std::accumulate(own.begin(), own.end(), 0.0) / static_cast<double>(own.size());
    return each([&](std::size_t j) {
      const double best = best_.position[j];
      const double other = anyone().position[j];
      const double difference = kAlpha + (own[j] - mean) / (best + kTiny);
      const double reduction = (best - other) / (best + kTiny);
      if (time() < 0.25) return best - best * difference * kBeta - reduction * uniform();
      if (time() < 0.5) return best * other * swing_ * uniform();
      return time() < 0.75 ? best * difference * uniform() : best - best * difference * kTiny - reduction * uniform();
    });
  }

  Position as_firefly(const Member& member) {
    constexpr double kLeastAttraction = 0.2;
    Position position = member.position;
    for (const Member& other : members_) {
      if (other.value >= member.value) continue;
      double squared_distance = 0;
      for (std::size_t j = 0; j < position.size(); ++j)
        squared_distance += std::pow(other.position[j] - position[j], 2);
      const double attraction = kLeastAttraction + (1 - kLeastAttraction) * std::exp(-squared_distance);
      for (std::size_t j = 0; j < position.size(); ++j)
        position[j] += attraction * uniform() * (other.position[j] - position[j]);
    }
    for (double& x : position) x += mutation();
    return position;
  }

  /// Each coordinate comes from either of two parents, who each won a duel.
  Position as_child() {
    const auto winner = [&] {
      const Member& first = anyone();
      return std::ranges::min(first, anyone(), {}, &Member::value).position;
    };
    const std::array parents{winner(), winner()};
    return each([&](std::size_t j) {
      const double inherited = parents.at(random_.integer(0, 1))[j];
      return inherited + (uniform() < 0.25 ? mutation() : 0);
    });
  }

  /// RSA's walks circle the best point, but by products of coordinates, which pull to the origin. Here they go by
  /// differences between members, so no point of the cube is special.
  Position as_hybrid(const Member& member) {
    constexpr double kCrossover = 0.5;
    const bool flies = uniform() < time();
    const Position target = flies ? as_firefly(member) : each([&](std::size_t j) {
      const double other = anyone().position[j];
      const double walk = (other - member.position[j]) * (1 - time()) * uniform();
      return best_.position[j] + walk + mutation();
    });
    return each([&](std::size_t j) { return uniform() < kCrossover ? target[j] : best_.position[j]; });
  }

  const std::function<double(const Position&)>& value_at_;
  const Minimisation& task_;
  Random random_;
  std::vector<Member> members_;
  Member best_;
  std::vector<double> progress_;
  double swing_ = 0;  // RSA's evolutionary sense.
};

}  // namespace

Minimum minimise(const std::function<double(const Position&)>& value_at, const Minimisation& task) {
  return Swarm(value_at, task).run();
}

}  // namespace shohin
