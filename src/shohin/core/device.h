// What a plan needs from hardware: memory, kernels and a way to run them.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "shohin/core/shape.h"

namespace shohin {

namespace kernels {
class Backend;
class Kernel;
class TrainingBackend;
}  // namespace kernels

/// Kernels that do not depend on each other, and may run at the same time.
using Wave = std::vector<std::shared_ptr<const kernels::Kernel>>;

/// Waves that a device has made ready to run, with whatever temporary memory they need.
class Executable {
 public:
  virtual ~Executable() = default;

  /// Allocates nothing, and may return before the work is done. If `seconds` is not empty, it receives the time of each
  /// wave.
  virtual void run(std::span<double> seconds) = 0;
  virtual std::size_t temporary_bytes() const = 0;
};

/// Device memory, aligned to 64 bytes, with whatever margins the device's kernels may read.
using Buffer = std::shared_ptr<std::byte>;

class Device {
 public:
  virtual ~Device() = default;

  /// For people: "cpu (avx2, 4 threads)".
  virtual std::string description() const = 0;
  /// On the PCI bus, if it is a card: "00000000:3b:00.0".
  virtual std::string bus_address() const { return ""; }
  /// The most images that a Layout interleaves.
  virtual Index lanes() const = 0;
  /// A rough rate of multiply-adds per second, from the hardware's kind alone. Good for choosing a network.
  virtual double nominal_macs_per_second() const = 0;

  /// Throws a MemoryError if the device has no room.
  virtual Buffer allocate(std::size_t bytes) const = 0;
  /// Whether the host may read and write its memory in place.
  virtual bool shares_memory() const { return false; }
  /// What `allocate` could still give.
  virtual std::size_t free_bytes() const = 0;
  /// The share by which an arena may grow, so that freed memory rests before it is given out again. That matters where
  /// waves overlap: a writer must wait for the last readers of its memory, whatever their branch.
  virtual double arena_slack() const { return 0; }

  // Uploads, runs and downloads take effect in the order of their calls. Only the last two of these wait for that.
  virtual void upload(std::span<const std::byte> from, std::byte* to) const = 0;
  virtual void download(const std::byte* from, std::span<std::byte> to) const = 0;
  virtual void wait() const {}

  virtual const kernels::Backend& backend() const = 0;
  /// Throws an InputError on a device that was opened for inference only.
  virtual const kernels::TrainingBackend& training_backend() const = 0;
  virtual std::unique_ptr<Executable> load(std::vector<Wave>) const = 0;
};

using DevicePtr = std::shared_ptr<const Device>;

}  // namespace shohin
