#include "support/hostile_device.h"

#include <cmath>
#include <cstring>

#include "shohin/devices/cpu_device.h"
#include "shohin/kernels/cpu/job.h"

namespace shohin::test {
namespace {

using kernels::cpu::Job;

class Backwards final : public Executable {
 public:
  explicit Backwards(std::vector<Wave> waves) : waves_(std::move(waves)) {}

  std::size_t temporary_bytes() const override { return 0; }

  void run(std::span<double> /*seconds*/) override {
    for (const Wave& wave : waves_) {
      std::for_each(wave.rbegin(), wave.rend(), [](const auto& kernel) { run_job(dynamic_cast<const Job&>(*kernel)); });
    }
  }

 private:
  static void run_job(const Job& job) {
    const Job::Needs needs = job.needs();
    std::vector<float> shared(needs.shared, NAN);
    for (int phase = 0; phase < std::ssize(needs.tasks); ++phase) {
      for (Index task = needs.tasks[phase]; task-- > 0;) {
        std::vector<float> scratch(needs.scratch, NAN);
        job.run(phase, task, {shared.data(), scratch.data()});
      }
    }
  }

  std::vector<Wave> waves_;
};

class HostileCpu final : public CpuDevice {
 public:
  explicit HostileCpu(const CpuOptions& options) : CpuDevice(options, kernels::cpu::make_training_backend) {}

  std::string description() const override { return "hostile " + CpuDevice::description(); }

  Buffer allocate(std::size_t bytes) const override {
    Buffer buffer = CpuDevice::allocate(bytes);
    std::memset(buffer.get(), 0xff, bytes);
    return buffer;
  }

  std::unique_ptr<Executable> load(std::vector<Wave> waves) const override {
    return std::make_unique<Backwards>(std::move(waves));
  }
};

}  // namespace

DevicePtr open_hostile_cpu(const CpuOptions& options) { return std::make_shared<HostileCpu>(options); }

}  // namespace shohin::test
