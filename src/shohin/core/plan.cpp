#include "shohin/core/plan.h"

#include <algorithm>
#include <array>
#include <unordered_map>
#include <utility>

#include "shohin/core/error.h"
#include "shohin/core/fuse.h"
#include "shohin/core/graph.h"
#include "shohin/core/launch.h"
#include "shohin/core/memory_plan.h"

namespace shohin {
namespace {

/// Parameters as a plan found them. Freezing or first masking one changes what the plan should do.
class Assumptions {
 public:
  explicit Assumptions(const Parameters& parameters) {
    for (const Parameter& p : parameters)
      entries_.push_back({p, p.node().variable.get(), p.frozen(), p.mask().has_value()});
  }

  void check() const {
    for (const Entry& e : entries_) {
      if (e.variable->frozen == e.frozen && e.variable->mask.has_value() == e.masked) continue;
      throw InputError(
          "parameter '{}' was frozen, thawed or first masked after the plan was compiled; "
          "make a new optimiser and compile again",
          e.parameter.name());
    }
  }

 private:
  struct Entry {
    Parameter parameter;
    const Variable* variable;
    bool frozen, masked;
  };
  std::vector<Entry> entries_;
};

/// Describes a wave by the step with the most to write.
Plan::WaveTime describe(const Program& program, const std::vector<int>& wave) {
  const auto weight = [&](int step) {
    const Node& node = *program.steps[step].node;
    return std::pair(node.op->macs(node), node.inputs[0].elements());
  };
  const Step& step = program.steps[*std::ranges::max_element(wave, {}, weight)];
  Plan::WaveTime time{.layer = step.node->name, .shape = step.node->shapes[0]};
  for (const Link& link : step.inputs[0].links) time.ops += fmt::format("{} > ", link.op->name());
  time.ops += step.node->op->name();
  for (const Link& link : step.epilogue) time.ops += fmt::format(" > {}", link.op->name());
  for (const int index : wave) time.macs += weight(index).first;
  return time;
}

}  // namespace

struct Plan::State {
  struct Bound {
    Storage* storage;
    std::shared_ptr<Storage::Replica> replica;
    bool written = false;
    std::uint64_t seen = 0;  // The version that the setup last ran on.
  };

  struct Input {
    ValueId value;
    bool given = false;
  };

  DevicePtr device;
  Tensors requested;
  Lowered lowered;
  Program program;
  Schedule waves;
  Assumptions assumptions;
  std::array<std::uint64_t, 2> counter;  // The seed, and the number of runs.

  Buffer arena;
  std::size_t arena_bytes = 0;
  std::size_t kernels = 0;
  std::vector<std::byte*> addresses;
  std::vector<Bound> parameters;
  std::unordered_map<const Node*, Input> inputs;
  std::unique_ptr<Executable> setup, every_run;

  State(DevicePtr on, const Tensors& outputs, const CompileOptions& options)
      : device(std::move(on)),
        requested(outputs),
        lowered(lower(outputs, options, *device)),
        program(fuse(lowered, options.fuse)),
        waves(schedule(program)),
        assumptions(options.mode == Mode::training || !waves.written.empty() ? parameters_of(outputs) : Parameters()),
        counter{options.seed, 0} {
    place_values();
    setup = load(0, waves.setup_waves);
    every_run = load(waves.setup_waves, waves.waves.size());
  }

  void place_values() {
    const MemoryPlan memory = plan_memory(program, waves);
    arena_bytes = memory.arena_bytes;
    arena = device->allocate(arena_bytes);
    std::vector<bool> written(program.values.size());
    for (const ValueId v : waves.written) written[v] = true;
    for (ValueId v = 0; v < std::ssize(program.values); ++v) {
      const Node& node = program.values[v].tensor.node();
      const MemoryPlan::Place place = memory.places[v];
      if (node.variable) {
        Storage& storage = node.variable->storage;
        addresses.push_back(
            parameters.emplace_back(Bound{&storage, storage.replica_on(device), written[v]}).replica->buffer.get());
        continue;
      }
      addresses.push_back((place.parameter == kNoValue ? arena.get() : addresses[place.parameter]) + place.offset);
      if (!node.op) inputs[&node] = {v};
    }
  }

  std::unique_ptr<Executable> load(std::size_t first, std::size_t last) {
    std::vector<Wave> loaded(last - first);
    for (std::size_t i = first; i < last; ++i) {
      for (const int index : waves.waves[i]) {
        Launch launch(*device, program, addresses, program.steps[index], loaded[i - first]);
        launch.node().op->emit(launch);
      }
      kernels += loaded[i - first].size();
    }
    return device->load(std::move(loaded));
  }

  /// Where an input's values go, or null if the plan does not read it.
  std::byte* give(const Tensor& input, DataType type, std::size_t count) {
    const Node& node = input.node();
    if (node.op || node.variable) throw InputError("set: the tensor is not an input");
    if (node.type != type || static_cast<Index>(count) != input.elements()) {
      throw InputError("set: input '{}' takes {} {}, for the shape {}; it was given {} {}", node.name, input.elements(),
                       node.type == DataType::uint8 ? "bytes" : "floats", to_string(input.shape()), count,
                       type == DataType::uint8 ? "bytes" : "floats");
    }
    const auto found = inputs.find(&node);
    if (found == inputs.end()) return nullptr;
    found->second.given = true;
    return addresses[found->second.value];
  }

  void run(std::span<double> seconds) {
    assumptions.check();
    if (lowered.random_counter) {
      std::byte* const to = give(lowered.random_counter, DataType::uint8, sizeof counter);
      if (to) device->upload(std::as_bytes(std::span(counter)), to);
    }
    for (const auto& [node, input] : inputs) {
      if (!input.given) throw InputError("run: input '{}' has not been set", node->name);
    }
    bool stale = false;
    for (Bound& p : parameters) {
      p.storage->refresh(p.replica);
      stale |= std::exchange(p.seen, p.storage->version()) != p.storage->version() && !p.written;
    }
    if (stale) setup->run({});
    every_run->run(seconds);
    for (const Bound& p : parameters) {
      if (p.written) p.storage->changed(p.replica);
    }
    ++counter[1];
  }
};

Plan::Plan(std::unique_ptr<State> state) : state_(std::move(state)) {}
Plan::Plan(Plan&&) noexcept = default;
Plan& Plan::operator=(Plan&&) noexcept = default;
Plan::~Plan() = default;

void Plan::set(const Tensor& input, std::span<const float> values) {
  if (std::byte* to = state_->give(input, DataType::float32, values.size()))
    upload(*state_->device, input.shape(), values, to);
}

void Plan::set(const Tensor& input, std::span<const std::uint8_t> values) {
  if (std::byte* to = state_->give(input, DataType::uint8, values.size()))
    state_->device->upload(std::as_bytes(values), to);
}

bool Plan::reads(const Tensor& input) const { return state_->inputs.contains(&input.node()); }

void Plan::run() { state_->run({}); }

std::vector<Plan::WaveTime> Plan::profile() {
  const Schedule& waves = state_->waves;
  std::vector<double> seconds(waves.waves.size() - waves.setup_waves);
  state_->run(seconds);
  std::vector<WaveTime> times;
  for (std::size_t i = 0; i < seconds.size(); ++i) {
    times.push_back(describe(state_->program, waves.waves[waves.setup_waves + i]));
    times.back().seconds = seconds[i];
  }
  return times;
}

std::vector<float> Plan::get(const Tensor& output) const {
  const auto found = std::ranges::find(state_->requested, output);
  if (found == state_->requested.end()) throw InputError("get: the tensor is not among the plan's outputs");
  if (output.node().type != DataType::float32) throw InputError("get: the tensor holds bytes, not floats");
  if (state_->counter[1] == 0) throw InputError("get: the plan has not run yet");
  std::vector<float> values(output.elements());
  download(*state_->device, output.shape(),
           state_->addresses[state_->program.outputs[found - state_->requested.begin()]], values);
  return values;
}

float Plan::item(const Tensor& output) const {
  if (output.elements() != 1)
    throw InputError("item: the shape {} has more than one element", to_string(output.shape()));
  return get(output)[0];
}

std::size_t Plan::memory_bytes() const {
  return state_->arena_bytes + state_->setup->temporary_bytes() + state_->every_run->temporary_bytes();
}

std::size_t Plan::kernel_count() const { return state_->kernels; }

Plan compile(DevicePtr device, const Tensors& outputs, const CompileOptions& options) {
  if (std::ranges::count(outputs, Tensor()) > 0) throw InputError("compile: one of the outputs is absent");
  return Plan(std::make_unique<Plan::State>(std::move(device), outputs, options));
}

}  // namespace shohin
