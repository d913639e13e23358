#include "shohin/devices/cpu_device.h"

#include <fmt/format.h>
#include <omp.h>
#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>

#include "shohin/core/error.h"
#include "shohin/core/host.h"
#include "shohin/devices/thread_team.h"
#include "shohin/kernels/cpu/isa.h"

namespace shohin {
namespace {

kernels::cpu::Isa choose_isa(const std::string& name) {
  const auto supported = kernels::cpu::supported_isas();
  if (supported.empty()) throw InputError("this processor lacks SSE4.2, the least that Shohin needs");
  for (const auto isa : supported) {
    if (name.empty() || name == name_of(isa)) return isa;
  }
  throw InputError("this processor has no instruction set '{}'; it runs {}", name, fmt::join(cpu_isas(), ", "));
}

int choose_threads(int threads) {
  if (threads < 0 || threads > kMaxThreads)
    throw InputError("the number of threads must be 1 to {}, not {}", kMaxThreads, threads);
  return threads == 0 ? available_cores() : threads;
}

}  // namespace

CpuDevice::CpuDevice(const CpuOptions& options, TrainingFactory training)
    : isa_(choose_isa(options.isa)),
      threads_(choose_threads(options.threads)),
      training_(training ? training(isa_, threads_) : nullptr),
      backend_(make_backend(isa_, threads_, training_.get())) {
  // A forked child has none of OpenMP's threads, and would wait for them for ever. So they end first, and start anew.
  [[maybe_unused]] static const int once = pthread_atfork([] { omp_pause_resource_all(omp_pause_soft); }, {}, {});
}

std::string CpuDevice::description() const {
  return fmt::format("cpu ({}, {} thread{})", name_of(isa_), threads_, threads_ == 1 ? "" : "s");
}

Index CpuDevice::lanes() const { return microkernels_of(isa_).lanes; }

double CpuDevice::nominal_macs_per_second() const {
  constexpr double kVectorsPerSecond = 4e9;  // Two pipes at 3 GHz, two thirds busy.
  return kVectorsPerSecond * static_cast<double>(lanes() * std::min(threads_, available_cores()));
}

Buffer CpuDevice::allocate(std::size_t bytes) const {
  // Kernels walk many channels side by side, each on a page of its own unless the pages are huge.
  constexpr std::size_t kHugePage = 2 << 20;
  constexpr std::size_t kLine = 64;
  constexpr std::size_t kMargin = kernels::cpu::kOverRead * sizeof(float);
  const bool huge = bytes >= kHugePage;
  void* memory = nullptr;
  if ((huge && bytes > available_memory()) ||
      posix_memalign(&memory, huge ? kHugePage : kLine, bytes + 2 * kMargin) != 0) {
    throw ShortageError(bytes, available_memory());
  }
  if (huge) madvise(memory, kMargin + bytes, MADV_HUGEPAGE);
  return {std::shared_ptr<void>(memory, std::free), static_cast<std::byte*>(memory) + kMargin};
}

std::size_t CpuDevice::free_bytes() const { return available_memory(); }

void CpuDevice::upload(std::span<const std::byte> from, std::byte* to) const {
  std::copy_n(from.data(), from.size(), to);
}

void CpuDevice::download(const std::byte* from, std::span<std::byte> to) const {
  std::copy_n(from, to.size(), to.data());
}

const kernels::TrainingBackend& CpuDevice::training_backend() const {
  if (!training_) throw InputError("this device was opened for inference, and has no kernels for training or matmul");
  return *training_;
}

std::unique_ptr<Executable> CpuDevice::load(std::vector<Wave> waves) const {
  return make_thread_team(*this, threads_, std::move(waves));
}

std::vector<std::string> cpu_isas() {
  std::vector<std::string> names;
  for (const auto isa : kernels::cpu::supported_isas()) names.emplace_back(name_of(isa));
  return names;
}

DevicePtr open_inference_cpu(const CpuOptions& options) { return std::make_shared<CpuDevice>(options, nullptr); }

}  // namespace shohin
