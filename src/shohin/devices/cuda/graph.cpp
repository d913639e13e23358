#include "shohin/devices/cuda/graph.h"

#include <algorithm>

#include "shohin/devices/cuda/dependencies.h"
#include "shohin/devices/cuda/workspace.h"
#include "shohin/kernels/cuda/backend.h"

namespace shohin::cuda {
namespace {

using kernels::cuda::narrow;
using KernelLaunch = kernels::cuda::Launch;

/// `arguments` must outlive the result.
cudaKernelNodeParams parameters_of(KernelLaunch& launch, void*& arguments) {
  arguments = launch.arguments;
  return {.func = const_cast<void*>(launch.kernel),
          .gridDim = dim3(narrow(launch.grid.blocks)),
          .blockDim = dim3(narrow(launch.grid.threads)),
          .sharedMemBytes = static_cast<unsigned>(launch.grid.shared_bytes),
          .kernelParams = &arguments,
          .extra = nullptr};
}

class Graph final : public Executable {
 public:
  Graph(const Device& device, const kernels::cuda::Gpu& gpu, Stream stream, const std::vector<Wave>& waves)
      : stream_(std::move(stream)), workspace_(device, gpu) {
    kernels::cuda::Recorder recorder(gpu, workspace_);
    for (const Wave& wave : waves) {
      for (const auto& kernel : wave) dynamic_cast<const kernels::cuda::Job&>(*kernel).record_in(recorder);
      recorder.end_wave();
    }
    launches_ = recorder.finish();
    if (!launches_.empty()) instantiate();
  }

  ~Graph() override { stream_.wait_quietly(); }

  std::size_t temporary_bytes() const override { return workspace_.bytes(); }

  void run(std::span<double> seconds) override {
    if (!seconds.empty()) return run_timed(seconds);
    if (executable_) check(cudaGraphLaunch(executable_.get(), stream_.get()), "launching a graph");
  }

 private:
  void instantiate() {
    cudaGraph_t created = nullptr;
    check(cudaGraphCreate(&created, 0), "creating a graph");
    const Owned<cudaGraph_t, cudaGraphDestroy> graph(created);
    Dependencies dependencies;
    std::vector<cudaGraphNode_t> nodes;
    for (KernelLaunch& launch : launches_) {
      std::vector<cudaGraphNode_t> before;
      for (const int other : dependencies.add(launch.footprint)) before.push_back(nodes[other]);
      void* arguments = nullptr;
      const cudaKernelNodeParams parameters = parameters_of(launch, arguments);
      check(cudaGraphAddKernelNode(&nodes.emplace_back(), graph.get(), before.data(), before.size(), &parameters),
            "adding a kernel to a graph");
    }
    cudaGraphExec_t executable = nullptr;
    check(cudaGraphInstantiateWithFlags(&executable, graph.get(), 0), "instantiating a graph");
    executable_.reset(executable);
  }

  /// One kernel after the other, outside the graph.
  void run_timed(std::span<double> seconds) {
    std::vector<Event> marks;
    for (std::size_t i = 0; i <= launches_.size(); ++i) marks.push_back(make_event(cudaEventDefault));
    stream_.record(marks[0]);
    for (std::size_t i = 0; KernelLaunch& launch : launches_) {
      void* arguments = nullptr;
      const cudaKernelNodeParams p = parameters_of(launch, arguments);
      check(cudaLaunchKernel(p.func, p.gridDim, p.blockDim, p.kernelParams, p.sharedMemBytes, stream_.get()),
            "launching a kernel");
      stream_.record(marks[++i]);
    }
    stream_.wait();
    std::ranges::fill(seconds, 0);
    for (std::size_t i = 0; const KernelLaunch& launch : launches_) {
      float milliseconds = 0;
      check(cudaEventElapsedTime(&milliseconds, marks[i].get(), marks[i + 1].get()), "timing a kernel");
      seconds[launch.wave] += milliseconds / 1e3;
      ++i;
    }
  }

  Stream stream_;
  RingWorkspace workspace_;
  std::list<KernelLaunch> launches_;
  Owned<cudaGraphExec_t, cudaGraphExecDestroy> executable_;
};

}  // namespace

std::unique_ptr<Executable> make_graph(const Device& device, const kernels::cuda::Gpu& gpu, const Stream& stream,
                                       const std::vector<Wave>& waves) {
  return std::make_unique<Graph>(device, gpu, stream, waves);
}

}  // namespace shohin::cuda
