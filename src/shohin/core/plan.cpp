#include "shohin/core/plan.h"

#include <algorithm>
#include <array>
#include <unordered_map>
#include <utility>

#include "shohin/core/compilation.h"
#include "shohin/core/error.h"
#include "shohin/core/graph.h"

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
  std::shared_ptr<const Compilation> compiled;
  Assumptions assumptions;
  std::array<std::uint64_t, 2> counter;  // The seed, and the number of runs.

  Buffer arena, steady;
  std::size_t kernels = 0;
  std::vector<std::byte*> addresses;
  std::vector<Bound> parameters;
  std::unordered_map<const Node*, Input> inputs;
  std::unique_ptr<Executable> setup, every_run;

  State(DevicePtr on, std::shared_ptr<const Compilation> compilation, Buffer baked, const CompileOptions& options)
      : device(std::move(on)),
        compiled(std::move(compilation)),
        assumptions(options.mode == Mode::training || !compiled->schedule.written.empty()
                        ? parameters_of(compiled->requested)
                        : Parameters()),
        counter{options.seed, 0},
        arena(device->allocate(compiled->memory.bytes[MemoryPlan::kArena])),
        steady(std::move(baked)) {
    place_values();
    const Schedule& schedule = compiled->schedule;
    setup = load(0, steady ? 0 : schedule.setup_waves);
    every_run = load(schedule.setup_waves, schedule.waves.size());
  }

  void place_values() {
    const std::vector<Value>& values = compiled->program.values;
    std::vector<bool> written(values.size());
    for (const ValueId v : compiled->schedule.written) written[v] = true;
    addresses.resize(values.size());
    for (ValueId v = 0; v < std::ssize(values); ++v) {
      const Node& node = values[v].tensor.node();
      const MemoryPlan::Place place = compiled->memory.places[v];
      if (place.parameter == v) {
        Storage& storage = node.variable->storage;
        addresses[v] =
            parameters.emplace_back(Bound{&storage, storage.replica_on(device), written[v]}).replica->buffer.get();
      } else if (place.parameter != kNoValue) {
        addresses[v] = addresses[place.parameter] + place.offset;
      } else if (place.region != MemoryPlan::kSetup) {
        addresses[v] = (place.region == MemoryPlan::kSteady ? steady : arena).get() + place.offset;
      }
      if (!node.op && !node.variable) inputs[&node] = {v};
    }
  }

  std::unique_ptr<Executable> load(std::size_t first, std::size_t last) {
    std::vector<Wave> waves;
    for (std::size_t wave = first; wave < last; ++wave)
      kernels += waves.emplace_back(compiled->emit(*device, addresses, wave)).size();
    return device->load(std::move(waves));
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
    if (const Tensor& random_counter = compiled->lowered.random_counter) {
      std::byte* const to = give(random_counter, DataType::uint8, sizeof counter);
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

Plan::Plan(DevicePtr device, std::shared_ptr<const Compilation> compilation, Buffer steady,
           const CompileOptions& options)
    : state_(std::make_unique<State>(std::move(device), std::move(compilation), std::move(steady), options)) {}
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

void Plan::resume_after(Index runs) { state_->counter[1] = runs; }

std::vector<Plan::WaveTime> Plan::profile() {
  const Schedule& waves = state_->compiled->schedule;
  std::vector<double> seconds(waves.waves.size() - waves.setup_waves);
  state_->run(seconds);
  std::vector<WaveTime> times;
  for (std::size_t i = 0; i < seconds.size(); ++i) {
    times.push_back(describe(state_->compiled->program, waves.waves[waves.setup_waves + i]));
    times.back().seconds = seconds[i];
  }
  return times;
}

void Plan::get(const Tensor& output, std::span<float> values) const {
  const Compilation& compiled = *state_->compiled;
  const auto found = std::ranges::find(compiled.requested, output);
  if (found == compiled.requested.end()) throw InputError("get: the tensor is not among the plan's outputs");
  if (output.node().type != DataType::float32) throw InputError("get: the tensor holds bytes, not floats");
  if (std::ssize(values) != output.elements())
    throw InputError("get: the tensor has {} elements, not {}", output.elements(), values.size());
  if (state_->counter[1] == 0) throw InputError("get: the plan has not run yet");
  download(*state_->device, output.shape(),
           state_->addresses[compiled.program.outputs[found - compiled.requested.begin()]], values);
}

std::vector<float> Plan::get(const Tensor& output) const {
  std::vector<float> values(output.elements());
  get(output, values);
  return values;
}

float Plan::item(const Tensor& output) const {
  if (output.elements() != 1)
    throw InputError("item: the shape {} has more than one element", to_string(output.shape()));
  return get(output)[0];
}

std::size_t Plan::memory_bytes() const {
  return state_->compiled->memory.bytes[MemoryPlan::kArena] + state_->setup->temporary_bytes() +
         state_->every_run->temporary_bytes();
}

std::size_t Plan::kernel_count() const { return state_->kernels; }

Plan compile(DevicePtr device, const Tensors& outputs, const CompileOptions& options) {
  auto compilation = std::make_shared<const Compilation>(*device, outputs, options, Binding::live);
  return {std::move(device), std::move(compilation), nullptr, options};
}

}  // namespace shohin
