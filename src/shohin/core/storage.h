// A parameter's values, which outlive any plan and follow the plans from device to device.
#pragma once

#include <optional>

#include "shohin/core/device.h"

namespace shohin {

/// Copies row-major values into a device's layout, and back. They allocate nothing if it shares its memory.
void upload(const Device&, const Shape&, std::span<const float> values, std::byte* to);
void download(const Device&, const Shape&, const std::byte* from, std::span<float> values);

class Storage {
 public:
  /// The values on one device, at an address that never changes. Plans on that device share it.
  struct Replica {
    DevicePtr device;
    Buffer buffer;
    std::uint64_t version = 0;
  };

  Storage(Shape shape, std::vector<float> values) : shape_(std::move(shape)), host_(std::move(values)) {}
  /// Reads `values` where they lie.
  Storage(Shape shape, std::span<const float> values) : shape_(std::move(shape)), borrowed_(values) {}
  /// All alike, which takes no memory until a device needs them.
  Storage(Shape shape, float value) : shape_(std::move(shape)), filling_(value) {}

  std::vector<float> read() const;
  /// A quick guess, from a sample, at whether a third or more are zero.
  bool has_many_zeros() const;
  /// Copies the values into memory that is no replica.
  void copy_to(const Device&, std::byte* to) const;
  void write(std::vector<float> values);
  /// Changes whenever the values do.
  std::uint64_t version() const { return version_; }

  std::shared_ptr<Replica> replica_on(const DevicePtr&);
  /// Brings a replica up to date.
  void refresh(const std::shared_ptr<Replica>&);
  /// Records that a plan has changed a replica.
  void changed(const std::shared_ptr<Replica>&);

 private:
  bool is_on_host() const { return !newest_ && !filling_; }
  std::span<const float> on_host() const;

  Shape shape_;
  std::optional<float> filling_;
  std::span<const float> borrowed_;
  std::vector<float> host_;          // All are empty once a device holds the values,
  std::shared_ptr<Replica> newest_;  // which is this one.
  std::vector<std::weak_ptr<Replica>> replicas_;
  std::uint64_t version_ = 1;
};

}  // namespace shohin
