// Kernels are never launched directly. They are recorded, each with the memory that it touches, and the device
// makes a graph of the record.
#pragma once

#include <cstddef>
#include <list>
#include <new>
#include <span>
#include <stdexcept>
#include <utility>

#include "shohin/kernels/chain.h"

namespace shohin::kernels::cuda {

inline constexpr int kWarpSize = 32;
inline constexpr int kMaxThreads = 256;
/// What every GPU and driver accept without being asked.
inline constexpr std::size_t kMaxArgumentBytes = 4096;
inline constexpr std::size_t kMaxSharedBytes = std::size_t{48} << 10;

/// Kernels count in 32 bits, which halves their registers. The margin is for tiles that overhang a tensor.
inline int narrow(Index i) {
  constexpr Index kLargest = (Index{1} << 31) - (1 << 16);
  if (i > kLargest || i < -kLargest) throw std::length_error("cuda: a tensor is too large for 32-bit indices");
  return static_cast<int>(i);
}

/// The addresses that a launch reads and writes. Null pointers count for nothing.
struct Footprint {
  struct Range {
    std::uintptr_t begin, end;
    bool written;
  };

  std::vector<Range> ranges;

  template <class T>
  void read(const T* first, Index count) {
    add(first, count * sizeof(T), false);
  }
  template <class T>
  void write(T* first, Index count) {
    add(first, count * sizeof(T), true);
  }
  void read(const std::vector<Stage>&, Index channels, Index run);
  void add(const void* first, std::size_t bytes, bool written);
  void add(const Footprint&);
};

struct Grid {
  Index blocks = 1;
  Index threads = kMaxThreads;
  std::size_t shared_bytes = 0;
};

/// Every kernel takes one struct, by value.
struct Launch {
  const void* kernel;
  Grid grid;
  Footprint footprint;
  std::size_t wave;      // Whose time it counts as.
  bool is_full = false;  // Of a list of tasks.
  alignas(16) std::byte arguments[kMaxArgumentBytes] = {};

  template <class Arguments>
  Arguments& arguments_as() {
    return *std::launder(reinterpret_cast<Arguments*>(arguments));
  }
};

/// Device memory that lives as long as the record's graph.
class Workspace {
 public:
  virtual ~Workspace() = default;

  /// For passing values between the launches of one job. Later jobs get it again, so it belongs in their footprints.
  /// A piece never overlaps the one before it, so a job may hold two.
  virtual std::byte* scratch(std::size_t bytes) = 0;
  virtual const std::byte* constant(std::span<const std::byte>) = 0;
};

struct Gpu {
  int multiprocessors = 1;
  bool tf32 = false;
};

class Recorder {
 public:
  Recorder(const Gpu& gpu, Workspace& workspace) : gpu_(gpu), workspace_(workspace) {}

  const Gpu& gpu() const { return gpu_; }

  template <class T>
  T* scratch(Index count) {
    return reinterpret_cast<T*>(workspace_.scratch(count * sizeof(T)));
  }
  template <class T>
  const T* constant(const std::vector<T>& values) {
    return reinterpret_cast<const T*>(workspace_.constant(std::as_bytes(std::span(values))));
  }

  template <class Kernel, class Arguments>
  Launch& launch(Kernel* kernel, const Grid& grid, const Arguments& arguments, Footprint footprint) {
    static_assert(sizeof(Arguments) <= kMaxArgumentBytes && requires { kernel(arguments); });
    Launch& added =
        launches_.emplace_back(Launch{reinterpret_cast<const void*>(kernel), grid, std::move(footprint), wave_});
    new (added.arguments) Arguments(arguments);
    return added;
  }

  // These find a launch of `kernel` that can take on further work with this footprint, or else give null.

  /// One that the work is independent of. Either the work moves back to it, or it moves up to the end.
  Launch* companion_for(const void* kernel, const Footprint& work);
  /// The last one that the work must follow, if they share only whole arrays. A thread that goes on from its element of
  /// those to the same element of the work keeps that order.
  Launch* predecessor_of(const void* kernel, const Footprint& work);

  void end_wave() { ++wave_; }
  /// In an order in which they may run one by one.
  std::list<Launch> finish() { return std::move(launches_); }

 private:
  Gpu gpu_;
  Workspace& workspace_;
  std::list<Launch> launches_;
  std::size_t wave_ = 0;
};

}  // namespace shohin::kernels::cuda
