#include "shohin/core/memory_plan.h"

#include <algorithm>
#include <limits>

namespace shohin {
namespace {

constexpr std::size_t kAlignment = 64;
constexpr double kCachedBytes = 64 << 20;  // A training step with no more stays in the cores' caches.
constexpr int kForever = std::numeric_limits<int>::max();

std::size_t bytes_of(const Tensor& t) { return t.elements() * (t.node().type == DataType::uint8 ? 1 : sizeof(float)); }

/// Best-fit allocation of offsets.
class Arena {
 public:
  std::size_t size() const { return size_; }

  std::size_t take(std::size_t bytes) {
    auto best = holes_.end();
    for (auto hole = holes_.begin(); hole != holes_.end(); ++hole) {
      if (hole->second >= bytes && (best == holes_.end() || hole->second < best->second)) best = hole;
    }
    if (best == holes_.end()) {
      release(size_, bytes);  // Joins a hole at the end, if there is one.
      best = std::prev(holes_.end());
      best->second = bytes;
      size_ = best->first + bytes;
    }
    const auto [offset, available] = *best;
    holes_.erase(best);
    if (available > bytes) holes_[offset + bytes] = available - bytes;
    return offset;
  }

  /// Releases a block once `rest` bytes in all, its own included, have been retired.
  void retire(std::size_t offset, std::size_t bytes, std::size_t rest) {
    resting_.emplace_back(offset, bytes);
    for (resting_bytes_ += bytes; resting_bytes_ > rest; resting_bytes_ -= resting_[rested_++].second)
      release(resting_[rested_].first, resting_[rested_].second);
  }

 private:
  void release(std::size_t offset, std::size_t bytes) {
    auto hole = holes_.emplace(offset, bytes).first;
    if (hole != holes_.begin() && std::prev(hole)->first + std::prev(hole)->second == offset) --hole;
    for (auto next = std::next(hole); next != holes_.end() && hole->first + hole->second == next->first;) {
      hole->second += next->second;
      next = holes_.erase(next);
    }
  }

  std::map<std::size_t, std::size_t> holes_;
  std::vector<std::pair<std::size_t, std::size_t>> resting_;  // From `rested_` on.
  std::size_t size_ = 0, rested_ = 0, resting_bytes_ = 0;
};

class Planner {
 public:
  Planner(const Program& program, const Schedule& schedule, Binding binding)
      : program_(program),
        schedule_(schedule),
        baked_(binding == Binding::baked),
        setup_waves_(static_cast<int>(schedule.setup_waves)),
        blocks_(program.values.size()) {}

  MemoryPlan run(double slack) {
    nest_views_and_concatenations();
    find_lifetimes();
    for (int wave = 0; wave < std::ssize(schedule_.waves); ++wave) {
      for (const int step : schedule_.waves[wave]) {
        // Where steps overlap, so may a layer's two gradients, unless one takes the memory that the other reads.
        if (slack == 0 || program_.steps[step].outputs.size() < 2) overwrite_an_input(program_.steps[step], wave);
      }
    }
    MemoryPlan plan;
    std::vector<std::size_t> offsets = allocate(plan.bytes, {});
    if (const auto arena = static_cast<double>(plan.bytes[MemoryPlan::kArena]); slack > 0) {
      offsets = allocate(plan.bytes, {.resting_bytes = static_cast<std::size_t>(slack * arena)});
    } else if (!schedule_.written.empty() && arena <= kCachedBytes) {
      offsets = allocate(plan.bytes, {.by_run = true});
    }
    for (ValueId v = 0; v < std::ssize(blocks_); ++v) {
      const auto [root, offset] = locate(v);
      plan.places.push_back({is_live_parameter(root) ? root : kNoValue, region(root), offsets[root] + offset,
                             static_cast<std::size_t>(blocks_[root].first)});
    }
    return plan;
  }

 private:
  /// A value's memory: either part of another value's, or a root with a lifetime in waves.
  struct Block {
    ValueId parent = kNoValue;
    std::size_t offset = 0;
    int first = kForever;
    int last = -1;
    int last_users = 0;  // Steps that touch it in wave `last`.
    const Step* last_user = nullptr;
  };

  const Node& node(ValueId v) const { return program_.values[v].tensor.node(); }
  std::size_t bytes(ValueId v) const { return bytes_of(program_.values[v].tensor); }
  bool is_live_parameter(ValueId v) const { return node(v).variable && !baked_; }

  /// Whether a root is known before the first run.
  bool is_constant(ValueId v) const {
    return node(v).op ? blocks_[v].first < setup_waves_ : node(v).variable != nullptr;
  }

  MemoryPlan::Region region(ValueId v) const {
    if (!baked_ || !is_constant(v)) return MemoryPlan::kArena;
    return blocks_[v].last < setup_waves_ ? MemoryPlan::kSetup : MemoryPlan::kSteady;
  }

  std::pair<ValueId, std::size_t> locate(ValueId v) const {
    std::size_t offset = 0;
    for (; blocks_[v].parent != kNoValue; v = blocks_[v].parent) offset += blocks_[v].offset;
    return {v, offset};
  }
  ValueId root(ValueId v) const { return locate(v).first; }

  void nest_views_and_concatenations() {
    for (ValueId v = 0; v < std::ssize(blocks_); ++v) {
      const ValueId whole = program_.values[v].view_of;
      if (whole != kNoValue) blocks_[v] = {whole, node(v).op->traits().view_offset * sizeof(float)};
    }
    std::vector<bool> from_setup(blocks_.size());
    for (const std::vector<int>& wave : std::span(schedule_.waves).first(setup_waves_)) {
      for (const int step : wave) {
        for (const ValueId v : program_.steps[step].writes()) from_setup[v] = true;
      }
    }
    for (const Step& step : program_.steps) {
      if (step.node->op->traits().role != Traits::Role::concat) continue;
      std::size_t offset = 0;
      for (std::size_t i = 0; i < step.inputs.size(); offset += bytes_of(step.node->inputs[i++])) {
        const ValueId part = step.inputs[i].head.data;
        if (step.inputs[i].is_plain() && node(part).op && blocks_[part].parent == kNoValue &&
            from_setup[part] == from_setup[step.outputs[0]]) {
          blocks_[part] = {step.outputs[0], offset};
        }
      }
    }
  }

  void touch(ValueId v, int wave, const Step* step) {
    Block& block = blocks_[root(v)];
    block.first = std::min(block.first, wave);
    if (wave > block.last) block.last_users = 0;
    block.last = std::max(block.last, wave);
    if (block.last_user != step) ++block.last_users;
    block.last_user = step;
  }

  void find_lifetimes() {
    for (int wave = 0; wave < std::ssize(schedule_.waves); ++wave) {
      for (const int index : schedule_.waves[wave]) {
        const Step& step = program_.steps[index];
        for (const ValueId v : step.reads()) touch(v, wave, &step);
        for (const ValueId v : step.writes()) touch(v, wave, &step);
      }
    }
    for (const ValueId v : program_.outputs) touch(v, kForever, nullptr);
    for (ValueId v = 0; v < std::ssize(blocks_); ++v) {
      Block& block = blocks_[v];
      if (baked_ && node(v).variable) {
        block.first = std::min(block.first, setup_waves_);
      } else if (!node(v).op) {
        block.first = 0;
        block.last = kForever;
      }
      // Like inputs and live parameters, the results of the setup must last from run to run.
      if (is_constant(v) && block.last >= setup_waves_) block.last = kForever;
    }
  }

  /// A kernel reads the tensors in its epilogue, and its overwritable inputs, just before it writes the same
  /// elements. Memory that it reads in any other way is not safe to overwrite.
  void overwrite_an_input(const Step& step, int wave) {
    const Traits traits = step.node->op->traits();
    if (step.outputs.empty() || blocks_[step.outputs[0]].parent != kNoValue) return;
    const ValueId output = step.outputs[0];
    std::vector<ValueId> candidates;
    std::vector<ValueId> unsafe;
    collect_reads(step.epilogue, candidates);
    for (std::size_t i = 0; i < step.inputs.size(); ++i) {
      collect_reads(step.inputs[i], contains(traits.overwritable, i) ? candidates : unsafe);
    }
    for (const ValueId v : candidates) {
      if (program_.values[v].tensor.shape() != program_.values[output].tensor.shape()) unsafe.push_back(v);
    }
    for (const ValueId v : candidates) {
      const ValueId taken = root(v);
      Block& block = blocks_[taken];
      if (block.last != wave || block.last_users != 1 || block.last_user != &step || bytes(taken) != bytes(output) ||
          std::ranges::any_of(unsafe, [&](ValueId other) { return root(other) == taken; })) {
        continue;
      }
      block = {kNoValue, 0, block.first, blocks_[output].last, blocks_[output].last_users, blocks_[output].last_user};
      blocks_[output] = {taken};
      return;
    }
  }

  struct Reuse {
    std::size_t resting_bytes = 0;
    /// Memory passes only between tensors whose channels are equally long. Threads divide those alike, so none writes
    /// to a line that lies in another's cache.
    bool by_run = false;
  };

  std::vector<std::size_t> allocate(std::span<std::size_t> region_bytes, Reuse reuse) const {
    const std::size_t waves = schedule_.waves.size();
    std::vector<std::vector<ValueId>> born(waves + 1);
    std::vector<std::vector<ValueId>> dying(waves + 1);
    for (ValueId v = 0; v < std::ssize(blocks_); ++v) {
      const Block& block = blocks_[v];
      if (block.parent != kNoValue || is_live_parameter(v) || block.first == kForever) continue;
      born[block.first].push_back(v);
      if (block.last != kForever) dying[block.last].push_back(v);
    }
    using Pool = std::pair<MemoryPlan::Region, Index>;
    const auto pool = [&](ValueId v) {
      return Pool(region(v), reuse.by_run ? Layout(program_.values[v].tensor.shape(), 1).run() : 0);
    };
    std::map<Pool, Arena> arenas;
    std::vector<std::size_t> offsets(blocks_.size());
    const auto padded = [&](ValueId v) { return (bytes(v) + kAlignment - 1) / kAlignment * kAlignment; };
    for (std::size_t wave = 0; wave <= waves; ++wave) {
      for (const ValueId v : born[wave]) offsets[v] = arenas[pool(v)].take(padded(v));
      for (const ValueId v : dying[wave]) arenas[pool(v)].retire(offsets[v], padded(v), reuse.resting_bytes);
    }
    std::ranges::fill(region_bytes, 0);
    std::map<Pool, std::size_t> starts;
    for (const auto& [key, arena] : arenas) {
      starts[key] = region_bytes[key.first];
      region_bytes[key.first] += arena.size();
    }
    for (const std::vector<ValueId>& values : born) {
      for (const ValueId v : values) offsets[v] += starts[pool(v)];
    }
    return offsets;
  }

  const Program& program_;
  const Schedule& schedule_;
  bool baked_;
  int setup_waves_;
  std::vector<Block> blocks_;
};

}  // namespace

MemoryPlan plan_memory(const Program& program, const Schedule& schedule, Binding binding, double slack) {
  return Planner(program, schedule, binding).run(slack);
}

}  // namespace shohin
