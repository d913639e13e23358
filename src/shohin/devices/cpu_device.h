// The class behind open_cpu and open_inference_cpu.
#pragma once

#include "shohin/devices/cpu.h"
#include "shohin/kernels/cpu/backend.h"

namespace shohin {

class CpuDevice : public Device {
 public:
  using TrainingFactory = std::unique_ptr<kernels::TrainingBackend> (*)(kernels::cpu::Isa, int threads);

  /// `training` may be null.
  CpuDevice(const CpuOptions&, TrainingFactory training);

  std::string description() const override;
  Index lanes() const override;
  double nominal_macs_per_second() const override;

  Buffer allocate(std::size_t bytes) const override;
  bool shares_memory() const override { return true; }
  std::size_t free_bytes() const override;
  void upload(std::span<const std::byte> from, std::byte* to) const override;
  void download(const std::byte* from, std::span<std::byte> to) const override;

  const kernels::Backend& backend() const override { return *backend_; }
  const kernels::TrainingBackend& training_backend() const override;
  std::unique_ptr<Executable> load(std::vector<Wave>) const override;

 private:
  kernels::cpu::Isa isa_;
  int threads_;
  std::unique_ptr<kernels::TrainingBackend> training_;
  std::unique_ptr<kernels::Backend> backend_;
};

}  // namespace shohin
