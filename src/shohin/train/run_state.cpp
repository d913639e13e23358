#include "shohin/train/run_state.h"

#include <sstream>
#include <utility>

#include "shohin/core/random.h"
#include "shohin/model/safetensors.h"

namespace shohin {
namespace {

constexpr const char* kPosition = "shohin.checkpoint.1";
constexpr const char* kChecksum = "shohin.checksum";

void put(Safetensors& file, const std::string& name, const Snapshot& lists) {
  for (std::size_t i = 0; i < lists.size(); ++i)
    file.tensors[fmt::format("{}.{}", name, i)] = {{std::ssize(lists[i])}, lists[i]};
}

Snapshot take(Safetensors& file, const std::string& name) {
  Snapshot lists;
  while (auto entry = file.tensors.extract(fmt::format("{}.{}", name, lists.size())))
    lists.push_back(std::move(entry.mapped().values));
  return lists;
}

std::string checksum(Safetensors& file) {
  std::string all = file.metadata[kPosition];
  for (const auto& [name, entry] : file.tensors) {
    const std::string_view bytes(reinterpret_cast<const char*>(entry.values.data()), entry.floats().size_bytes());
    all += fmt::format(" {} {}", name, digest(bytes));
  }
  return fmt::format("{:016x}", digest(all));
}

/// The sums of the epoch under way, and then the finished ones' records.
std::vector<float> flat_history(const RunState& state) {
  std::vector<float> history = state.epoch_losses;
  for (const EpochRecord& epoch : state.epochs) {
    history.insert(history.end(), {epoch.seconds, epoch.rate, epoch.data_wait});
    history.insert(history.end(), epoch.losses.begin(), epoch.losses.end());
    history.insert(history.end(), epoch.val.begin(), epoch.val.end());
  }
  return history;
}

void read_history(std::span<const float> history, std::size_t losses, std::size_t tasks, RunState& state) {
  const auto next = [&](std::size_t count) {
    if (count > history.size()) throw InputError("its history is cut short");
    const auto values = std::exchange(history, history.subspan(count)).first(count);
    return std::vector(values.begin(), values.end());
  };
  state.epoch_losses = next(losses);
  while (!history.empty()) state.epochs.push_back({next(1)[0], next(1)[0], next(1)[0], next(losses), next(tasks)});
}

}  // namespace

std::vector<std::string> loss_names(const std::vector<Task>& tasks) {
  std::vector<std::string> names;
  for (const Task& task : tasks) {
    if (!task.has_boxes()) names.push_back(task.name);
    if (task.has_boxes()) names.insert(names.end(), {task.name + "_class", task.name + "_iou", task.name + "_dfl"});
  }
  return names;
}

Snapshot snapshot_of(const Parameters& parameters) {
  Snapshot values;
  for (const Parameter& p : parameters) values.push_back(p.read());
  return values;
}

void restore(const Parameters& parameters, Snapshot values) {
  if (values.size() != parameters.size()) throw InputError("the checkpoint is of another network or optimiser");
  for (std::size_t i = 0; i < values.size(); ++i) parameters[i].write(std::move(values[i]));
}

void save_checkpoint(const RunState& s, const std::filesystem::path& path) {
  Safetensors file;
  file.metadata[kPosition] = fmt::format("{} {} {} {} {} {} {} {} {}", s.data, s.steps, s.fraction, s.seconds,
                                         s.step_seconds, s.waiting_seconds, s.best_merit, s.epoch_losses.size(),
                                         s.epochs.empty() ? 0 : s.epochs[0].val.size());
  put(file, "history", {flat_history(s)});
  put(file, "kept", s.kept);
  put(file, "present", s.present);
  file.metadata.emplace(kChecksum, checksum(file));
  write_file_atomically(path, encode(file));
}

RunState load_checkpoint(const std::filesystem::path& path) {
  const MappedFile bytes(path, SIZE_MAX);
  try {
    Safetensors file = decode_safetensors(bytes.bytes());
    if (!file.metadata.contains(kPosition)) throw InputError("it is no checkpoint of this version of Shohin");
    if (file.metadata[kChecksum] != checksum(file)) throw InputError("its contents do not match its checksum");
    RunState s;
    std::size_t losses = 0;
    std::istringstream position(file.metadata[kPosition]);
    position >> s.data >> s.steps >> s.fraction >> s.seconds >> s.step_seconds >> s.waiting_seconds >> s.best_merit >>
        losses;
    std::size_t tasks = losses;  // If the file does not say.
    position >> tasks;
    read_history(take(file, "history").at(0), losses, tasks, s);
    s.kept = take(file, "kept");
    s.present = take(file, "present");
    return s;
  } catch (const InputError& error) {
    throw InputError("{}: {}", path.string(), error.what());
  }
}

}  // namespace shohin
