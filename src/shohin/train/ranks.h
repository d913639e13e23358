// The processes that share a run, as under mpirun. Each runs the same command, and the first writes the results.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace shohin {

/// As it stands, one process alone.
class Ranks {
 public:
  struct Message {
    int from;
    std::string text;
  };

  virtual ~Ranks() = default;

  virtual int size() const { return 1; }
  virtual int rank() const { return 0; }
  virtual int rank_on_machine() const { return 0; }
  bool leads() const { return rank() == 0; }

  // All ranks must call each of these, in the same order.

  /// Gives all the same bits.
  virtual void average(std::span<float> /*values*/) const {}
  /// Everyone's, by rank.
  virtual std::vector<std::string> gather(std::string own) const { return {std::move(own)}; }
  /// The same, one after the other.
  std::vector<double> gather_numbers(const std::vector<double>& own) const;
  void wait_for_all() const { gather(""); }
  bool any(bool own) const;
  /// What `decide` gives on the first rank, which alone calls it. A stopwatch reads differently on each.
  double decided(const std::function<double()>& decide) const;
  std::vector<double> decided_list(const std::function<std::vector<double>()>& decide) const;

  // Between two ranks.

  virtual void send(int /*to*/, const std::string& /*text*/) const {}
  /// The next message for this rank, if one has come.
  virtual std::optional<Message> poll() const { return std::nullopt; }
  /// Waits for one, and leaves the core to others meanwhile.
  Message receive() const;
};

using RanksPtr = std::shared_ptr<const Ranks>;

inline RanksPtr alone() { return std::make_shared<const Ranks>(); }

}  // namespace shohin
