#include "shohin/core/schedule.h"

#include <algorithm>

namespace shohin {
namespace {

/// What a step reads and writes, with each view replaced by the value that it is part of.
struct Access {
  std::vector<ValueId> reads, writes, parameters_written;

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
  }
};

/// Steps keep their order, which follows the data and so keeps it in cache. A step joins the current wave
/// unless it conflicts with it.
void append_waves(const std::vector<int>& steps, const std::vector<Access>& accesses, std::size_t values,
                  std::vector<std::vector<int>>& waves) {
  std::vector<std::size_t> read_in(values);  // The number of waves when a value was last read or written.
  std::vector<std::size_t> written_in(values);
  for (const int step : steps) {
    const Access& access = accesses[step];
    const auto being_written = [&](ValueId v) { return written_in[v] == waves.size(); };
    const auto being_read = [&](ValueId v) { return read_in[v] == waves.size(); };
    if (step == steps.front() || std::ranges::any_of(access.reads, being_written) ||
        std::ranges::any_of(access.writes, being_read)) {
      waves.emplace_back();
    }
    waves.back().push_back(step);
    for (const ValueId v : access.reads) read_in[v] = waves.size();
    for (const ValueId v : access.writes) written_in[v] = waves.size();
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
