#include "shohin/core/error.h"
#include "shohin/devices/cuda.h"
#include "shohin/devices/cuda/graph.h"
#include "shohin/devices/cuda/uploader.h"
#include "shohin/kernels/cuda/backend.h"

namespace shohin::cuda {
namespace {

cudaDeviceProp find_gpu(int turn) {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaErrorInsufficientDriver || status == cudaErrorStubLibrary) {
    throw InputError("cuda: there is no NVIDIA driver, or it is older than CUDA {}; install one, or use cpu",
                     CUDART_VERSION / 1000);
  }
  if (status == cudaErrorNoDevice || (status == cudaSuccess && count == 0))
    throw InputError("cuda: the driver finds no GPU; check nvidia-smi and CUDA_VISIBLE_DEVICES, or use cpu");
  check(status, "starting the driver");
  if (turn > 0) check(cudaSetDevice(turn % count), "choosing a GPU");
  int current = 0;
  check(cudaGetDevice(&current), "choosing a GPU");
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, current), "asking for the GPU's properties");
  return properties;
}

/// What the kernels that this GPU would run were compiled for, as in 80 for sm_80. It may be older than the GPU.
int compiled_architecture(const cudaDeviceProp& gpu) {
  cudaFuncAttributes attributes{};
  const cudaError_t status = cudaFuncGetAttributes(&attributes, kernels::cuda::sample_kernel());
  if (status == cudaErrorNoKernelImageForDevice || status == cudaErrorInvalidDeviceFunction ||
      status == cudaErrorUnsupportedPtxVersion) {
    throw InputError(
        "cuda: this build has no kernels for the {}, which is sm_{}{}; from sm_75 on, add that to "
        "CMAKE_CUDA_ARCHITECTURES or update the driver, or else use cpu",
        gpu.name, gpu.major, gpu.minor);
  }
  check(status, "loading the kernels");
  return attributes.ptxVersion;
}

class CudaDevice final : public Device {
 public:
  CudaDevice(const CudaOptions& options, const cudaDeviceProp& properties)
      : name_(properties.name),
        address_(
            fmt::format("{:08x}:{:02x}:{:02x}.0", properties.pciDomainID, properties.pciBusID, properties.pciDeviceID)),
        gpu_{properties.multiProcessorCount, compiled_architecture(properties) >= 80 && options.tf32},
        uploader_(stream_) {}

  std::string description() const override { return fmt::format("cuda ({}, {})", name_, gpu_.tf32 ? "tf32" : "fp32"); }
  std::string bus_address() const override { return address_; }
  Index lanes() const override { return kernels::cuda::kLanes; }

  double nominal_macs_per_second() const override {
    constexpr double kPerMultiprocessor = 2.5e10;  // 64 lanes at 1.5 GHz, a quarter busy.
    return kPerMultiprocessor * gpu_.multiprocessors;
  }

  Buffer allocate(std::size_t bytes) const override { return stream_.allocate(bytes); }
  std::size_t free_bytes() const override { return free_gpu_bytes(); }
  double arena_slack() const override { return 0.1; }
  void upload(std::span<const std::byte> from, std::byte* to) const override { uploader_.upload(from, to); }

  void download(const std::byte* from, std::span<std::byte> to) const override {
    stream_.copy(to.data(), from, to.size(), cudaMemcpyDeviceToHost);
    stream_.wait();
  }

  void wait() const override { stream_.wait(); }

  const kernels::Backend& backend() const override { return backend_; }
  const kernels::TrainingBackend& training_backend() const override { return backend_; }

  std::unique_ptr<Executable> load(std::vector<Wave> waves) const override {
    try {
      return make_graph(*this, gpu_, stream_, waves);
    } catch (const std::length_error& error) {
      throw InputError("{}; use a smaller batch or size", error.what());
    }
  }

 private:
  std::string name_, address_;
  kernels::cuda::Gpu gpu_;
  kernels::cuda::CudaBackend backend_;
  Stream stream_;
  mutable Uploader uploader_;
};

}  // namespace
}  // namespace shohin::cuda

shohin::DevicePtr shohin::open_cuda(const CudaOptions& options) {
  return std::make_shared<cuda::CudaDevice>(options, cuda::find_gpu(options.turn));
}
