#include "shohin/train/energy_sensors.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <map>

namespace shohin {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using Sensors = std::vector<EnergySensor>;

template <class T>
std::optional<T> first_in(const fs::path& file) {
  T value{};
  return std::ifstream(file) >> value ? std::optional(value) : std::nullopt;
}

std::optional<double> scaled(const fs::path& file, double scale) {
  const auto value = first_in<double>(file);
  return value ? std::optional(*value * scale) : std::nullopt;
}

/// Sorted. None if the folder cannot be listed.
std::vector<fs::path> children(const fs::path& folder, std::string_view prefix) {
  std::vector<fs::path> paths;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder, ignored)) {
    if (entry.path().filename().native().starts_with(prefix)) paths.push_back(entry);
  }
  std::ranges::sort(paths);
  return paths;
}

bool is_there(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

/// Packages and memory. `core` and `uncore` are parts of a package, and `psys` contains it.
void add_rapl_zones(const fs::path& parent, Sensors& sensors) {
  for (const fs::path& zone : children(parent, "intel-rapl:")) {
    const std::string name = first_in<std::string>(zone / "name").value_or("");
    if (!name.starts_with("package") && name != "dram") continue;
    const fs::path counter = zone / "energy_uj";
    sensors.push_back({.name = fmt::format("RAPL {} ({})", name, name == "dram" ? "memory" : "a whole processor"),
                       .remedy = fmt::format("run as root, or have root make {} readable", counter.string()),
                       .read = [counter] { return scaled(counter, 1e-6); },
                       .wraps_at = scaled(zone / "max_energy_range_uj", 1e-6).value_or(0)});
    add_rapl_zones(zone, sensors);
  }
}

EnergySensor jetson_rail(std::string_view name, const fs::path& chip, std::function<std::optional<double>()> watts) {
  return {.name = fmt::format("INA3221 {}", name),
          .remedy = fmt::format("run as root, or have root make the files in {} readable", chip.string()),
          .read = std::move(watts),
          .unit = EnergySensor::Unit::watts,
          .period = 50ms};
}

Sensors jetson_rails(const fs::path& drivers) {
  constexpr std::string_view kInput = "(the Jetson module, without its carrier board)";
  if (const auto chips = children(drivers / "ina3221x/6-0040", "iio:device"); !chips.empty()) {
    return {jetson_rail(fmt::format("input {}", kInput), chips[0],
                        [file = chips[0] / "in_power0_input"] { return scaled(file, 1e-3); })};
  }
  Sensors rails;
  for (const fs::path& address : children(drivers / "ina3221", "")) {
    for (const fs::path& chip : children(address / "hwmon", "hwmon")) {
      for (const int channel : {1, 2, 3}) {  // Those after them are the shunts' voltages.
        const auto file = [&](const char* kind, const char* part) {
          return chip / fmt::format("{}{}_{}", kind, channel, part);
        };
        const auto watts = [voltage = file("in", "input"), current = file("curr", "input")] {
          const auto volts = scaled(voltage, 1e-3);
          return volts ? scaled(current, *volts * 1e-3) : std::nullopt;
        };
        const std::string label = first_in<std::string>(file("in", "label")).value_or("NC");
        if (label == "VDD_IN") return {jetson_rail(fmt::format("VDD_IN {}", kInput), chip, watts)};
        // An AGX Orin has no such total, and feeds its memory's rail from VIN_SYS_5V0.
        if (label != "NC" && label != "VDDQ_VDD2_1V8AO")
          rails.push_back(jetson_rail(label + " (a rail of the Jetson module)", chip, watts));
      }
    }
  }
  return rails;
}

/// From lines such as "VDD_CORE_A current(7)=0.75A" and "VDD_CORE_V volt(15)=0.87V". Some rails have no current.
std::optional<double> pmic_watts(const fs::path& program) {
  std::string command = "'";
  for (const char c : program.native()) command += c == '\'' ? R"('\'')" : std::string(1, c);
  command += "' pmic_read_adc 2>/dev/null";
  // NOLINTNEXTLINE(bugprone-command-processor): the path is quoted, and the rest is fixed.
  FILE* output = popen(command.c_str(), "re");
  if (!output) return std::nullopt;
  std::map<std::string, std::vector<double>> rails;
  char name[32];
  // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): the count says whether it was a number.
  for (double value = 0; std::fscanf(output, "%31s %*[^=]=%lf%*[AV]", name, &value) == 2;) {
    const std::string_view rail = name;
    rails[std::string(rail.substr(0, rail.rfind('_')))].push_back(value);
  }
  if (pclose(output) != 0) return std::nullopt;
  std::optional<double> watts;
  for (const auto& [rail, values] : rails) {
    if (values.size() == 2) watts = watts.value_or(0) + values[0] * values[1];
  }
  return watts;
}

EnergySensor raspberry_pi(const fs::path& program) {
  return {.name = "Raspberry Pi PMIC (its rails, without USB, HATs, NVMe and the regulators' losses)",
          .remedy = "it takes a Pi 5, and a user in the group video",
          .read = [program] { return pmic_watts(program); },
          .unit = EnergySensor::Unit::watts,
          .period = 250ms};  // Each reading starts a program, which itself takes power.
}

/// NVIDIA's management library, which comes with the driver.
class Nvml {
 public:
  using Gpu = void*;

  // It is never unloaded, as it may have threads of its own.
  explicit Nvml(const fs::path& file)
      : library_(dlopen(file.c_str(), RTLD_NOW)), is_ready_(library_ && call("nvmlInit_v2")) {}
  Nvml(const Nvml&) = delete;
  Nvml& operator=(const Nvml&) = delete;
  ~Nvml() {
    if (is_ready_) call("nvmlShutdown");
  }

  bool is_installed() const { return library_; }
  bool is_ready() const { return is_ready_; }

  /// Whether the function exists and succeeds. The arguments must have exactly its types.
  template <class... Arguments>
  bool call(const char* name, Arguments... arguments) const {
    const auto function = reinterpret_cast<int (*)(Arguments...)>(dlsym(library_, name));
    return function && function(arguments...) == 0;
  }

 private:
  void* library_;
  bool is_ready_;
};

void add_gpus(const EnergyOptions& options, EnergySensors& found) {
  const fs::path name = "libnvidia-ml.so.1";
  const auto nvml = std::make_shared<const Nvml>(options.root == "/" ? name : options.root / name);
  if (!nvml->is_installed()) return;
  unsigned count = 0;
  if (!nvml->is_ready() || !nvml->call("nvmlDeviceGetCount_v2", &count))
    found.obstacles.emplace_back("NVML does not start: see whether nvidia-smi works");
  // CUDA may number the cards otherwise, and hide some. If NVML does not know the address, all count.
  Nvml::Gpu own = nullptr;
  if (count > 0 && !options.gpu.empty()) nvml->call("nvmlDeviceGetHandleByPciBusId_v2", options.gpu.c_str(), &own);
  for (unsigned index = 0; index < count; ++index) {
    Nvml::Gpu gpu = nullptr;
    if (!nvml->call("nvmlDeviceGetHandleByIndex_v2", index, &gpu)) continue;  // It belongs to someone else.
    if (own && gpu != own) continue;
    const auto joules = [nvml, gpu]() -> std::optional<double> {
      unsigned long long millijoules = 0;
      if (!nvml->call("nvmlDeviceGetTotalEnergyConsumption", gpu, &millijoules)) return std::nullopt;
      return 1e-3 * static_cast<double>(millijoules);
    };
    found.sensors.push_back(
        {fmt::format("NVML GPU {} (the whole card)", index), "it takes a GPU from Volta on", joules});
  }
}

}  // namespace

EnergySensors find_energy_sensors(const EnergyOptions& options) {
  // A Jetson's rails cover its GPU.
  EnergySensors found{jetson_rails(options.root / "sys/bus/i2c/drivers")};
  if (!found.sensors.empty()) return found;
  if (const fs::path program = options.root / "usr/bin/vcgencmd"; is_there(program)) return {{raspberry_pi(program)}};
  add_rapl_zones(options.root / "sys/class/powercap/intel-rapl", found.sensors);
  if (options.gpus) add_gpus(options, found);
  return found;
}

}  // namespace shohin
