// A GPU made of host code, on which the CUDA back end's own sources run. The headers in this folder stand in for the
// toolkit's. It is as unhelpful as CUDA's rules allow: work starts only when the host waits for it, threads, blocks and
// a graph's branches run in any order, and fresh memory is full of NaN.
#pragma once

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <random>
#include <vector>

namespace emulator {

enum class Order : std::uint8_t { forward, reverse, shuffled };

struct Machine {
  bool has_driver = true;
  int gpus = 1;
  int architecture = 80;
  int multiprocessors = 2;
  std::size_t memory = std::size_t{4} << 30;
  Order order = Order::forward;   // A stream keeps the one that it was created with.
  int calls_before_failure = -1;  // Counts down. Calls that only destroy something never fail.
};

struct Counts {
  int objects = 0;  // That are alive: allocations, streams, events and graphs.
  int host_waits = 0;
  int graph_launches = 0;
  std::size_t uploaded_bytes = 0;
  // Of the last graph to be instantiated.
  int nodes = 0;
  int longest_path = 0;
};

Machine& machine();
Counts& counts();

/// Changes the machine for as long as it lives.
struct Fitted {
  explicit Fitted(const Machine& changed) { machine() = changed; }
  Fitted(const Fitted&) = delete;
  ~Fitted() { machine() = {}; }
};

/// The numbers below `count`, in an order.
std::vector<unsigned> arranged(unsigned count, Order);

}  // namespace emulator
