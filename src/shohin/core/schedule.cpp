#include "shohin/core/schedule.h"

#include <algorithm>

namespace shohin {
namespace {

/// What a step reads and writes, with each view replaced by the value that it is part of.
struct Access {
  std::vector<ValueId> reads, writes, parameters_written;
  Index largest = 0;  // The elements of any of them.

  Access(const Program& program, const Step& step) : reads(step.reads()), writes(step.writes()) {
    for (ValueId& v : reads) {
      while (program.values[v].view_of != kNoValue) v = program.values[v].view_of;
    }
    const InputSet written = step.node->op->traits().written;
    for (std::size_t i = 0; i < step.inputs.size(); ++i) {
      const ValueId v = step.inputs[i].head.data;
      if (contains(written, i) && v != kNoValue) parameters_written.push_back(v);
    }
    writes.insert(writes.end(), parameters_written.begin(), parameters_written.end());
    for (const std::vector<ValueId>* all : {&reads, &writes}) {
      for (const ValueId v : *all) largest = std::max(largest, program.values[v].tensor.elements());
    }
  }
};

/// Steps mostly keep their order, which follows the data and so keeps it in cache. A step joins the current wave
/// unless it conflicts with it. A small one may join a wave a little before that: parallel branches then share
/// barriers.
void append_waves(const std::vector<int>& steps, const std::vector<Access>& accesses, std::size_t values,
                  std::vector<std::vector<int>>& waves) {
  constexpr Index kSmall = Index{64} * 1024;  // Elements.
  constexpr Index kReach = 3;                 // Waves.
  const Index first = std::ssize(waves) + 1;  // They are counted from one.
  std::vector<Index> read_in(values);         // The last wave that reads a value.
  std::vector<Index> written_in(values);
  for (const int step : steps) {
    const Access& access = accesses[step];
    Index wave = std::max(first, std::ssize(waves) - (access.largest <= kSmall ? kReach : 0));
    for (const ValueId v : access.reads) wave = std::max(wave, written_in[v] + 1);
    for (const ValueId v : access.writes) wave = std::max({wave, read_in[v] + 1, written_in[v] + 1});
    if (wave > std::ssize(waves)) waves.emplace_back();
    waves[wave - 1].push_back(step);
    for (const ValueId v : access.reads) read_in[v] = std::max(read_in[v], wave);
    for (const ValueId v : access.writes) written_in[v] = wave;
  }
}

}  // namespace

Schedule schedule(const Program& program) {
  Schedule result;
  std::vector<Access> accesses;
  std::vector<bool> steady;
  for (const Value& value : program.values) steady.push_back(value.tensor.node().variable != nullptr);
  for (const Step& step : program.steps) {
    for (const ValueId v : accesses.emplace_back(program, step).parameters_written) {
      result.written.push_back(v);
      steady[v] = false;
    }
  }

  std::vector<int> setup;
  std::vector<int> every_run;
  for (int step = 0; step < std::ssize(accesses); ++step) {
    const bool is_steady = std::ranges::all_of(accesses[step].reads, [&](ValueId v) -> bool { return steady[v]; });
    for (const ValueId v : accesses[step].writes) steady[v] = is_steady;
    (is_steady ? setup : every_run).push_back(step);
  }
  append_waves(setup, accesses, program.values.size(), result.waves);
  result.setup_waves = result.waves.size();
  append_waves(every_run, accesses, program.values.size(), result.waves);
  return result;
}

}  // namespace shohin
