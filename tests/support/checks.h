// What many tests need: comparisons, random parameters, devices and scratch folders.
#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <filesystem>
#include <functional>
#include <ostream>

#include "shohin/core/error.h"
#include "shohin/core/random.h"
#include "shohin/devices/eval.h"

namespace shohin::test {

using Floats = std::vector<float>;

/// The largest difference, as a share of the largest expected magnitude or of `floor` if that is more.
/// Infinite if the sizes differ or a value is NaN.
double error_of(const Floats& actual, const std::vector<double>& expected, double floor = 1e-6);
double error_of(const Floats& actual, const Floats& expected, double floor = 1e-6);

/// Checks that `action` throws an InputError whose message contains `words`.
void check_refused(const std::function<void()>& action, std::string_view words);

Parameter random_parameter(Random&, const Shape&, float low = -1, float high = 1);

/// Every instruction set of this machine, with one to three threads each, and as hostile devices.
const std::vector<DevicePtr>& all_devices();

/// For one op, as a share of its largest value. TF32 rounds each factor of a product by up to 2^-11.
inline double tolerance_on(const DevicePtr& device) { return device->description().ends_with("tf32)") ? 2e-3 : 2e-5; }

/// Runs a plan once and returns its outputs.
std::vector<Floats> eval_all(const DevicePtr&, const Tensors&, const CompileOptions& = {});

/// An empty folder that is removed with the object.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

  /// Creates the folders on the way.
  std::filesystem::path write(const std::string& name, std::string_view contents) const;

 private:
  std::filesystem::path path_;
};

}  // namespace shohin::test
