#include "shohin/core/blueprint.h"

#include "shohin/core/compilation.h"

namespace shohin {
namespace {

void run_setup(const Device& device, const Compilation& compilation, std::byte* steady,
               const std::function<void()>& after_reading) {
  constexpr Index kMegabyte = (1 << 20) / sizeof(float);
  const auto& [places, bytes] = compilation.memory;
  const Buffer scratch = device.allocate(bytes[MemoryPlan::kSetup]);
  std::vector<std::byte*> addresses(places.size());
  std::vector<std::vector<ValueId>> uploads(compilation.schedule.setup_waves + 1);
  for (ValueId v = 0; v < std::ssize(places); ++v) {
    if (places[v].region == MemoryPlan::kArena) continue;
    addresses[v] = (places[v].region == MemoryPlan::kSteady ? steady : scratch.get()) + places[v].offset;
    if (compilation.program.values[v].tensor.node().variable) uploads[places[v].first_wave].push_back(v);
  }
  Index read = kMegabyte;  // Checking the file has read all of it.
  for (std::size_t wave = 0; wave < uploads.size(); ++wave) {
    for (const ValueId v : uploads[wave]) {
      const Tensor& parameter = compilation.program.values[v].tensor;
      parameter.node().variable->storage.copy_to(device, addresses[v]);
      read += parameter.elements();
      if (read < kMegabyte || !after_reading) continue;
      after_reading();
      read = 0;
    }
    if (wave < compilation.schedule.setup_waves) device.load({compilation.emit(device, addresses, wave)})->run({});
  }
  device.wait();  // Plans on other devices read the results.
}

}  // namespace

Blueprint::Blueprint(const DevicePtr& device, const Tensors& outputs, std::size_t memory_limit,
                     const std::function<void()>& after_reading)
    : compilation_(
          std::make_shared<Compilation>(*device, outputs, CompileOptions{.zeros_are_final = true}, Binding::baked)) {
  if (!compilation_->schedule.written.empty()) throw InputError("a blueprint cannot change its parameters");
  const auto& bytes = compilation_->memory.bytes;
  MemoryLimitError::check(shared_bytes() + std::max(bytes[MemoryPlan::kSetup], bytes[MemoryPlan::kArena]),
                          memory_limit);
  steady_ = device->allocate(shared_bytes());
  run_setup(*device, *compilation_, steady_.get(), after_reading);
}

Plan Blueprint::make_plan(DevicePtr device) const { return {std::move(device), compilation_, steady_, {}}; }

std::size_t Blueprint::shared_bytes() const { return compilation_->memory.bytes[MemoryPlan::kSteady]; }

}  // namespace shohin
