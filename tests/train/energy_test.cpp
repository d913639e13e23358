#include "shohin/train/energy.h"

#include <cmath>
#include <thread>

#include "shohin/model/file.h"
#include "shohin/train/benchmark.h"
#include "shohin/train/stopwatch.h"
#include "support/checks.h"

namespace shohin::test {
namespace {

namespace fs = std::filesystem;
using doctest::Approx;
using enum Energy::Basis;

const std::string kPackage = "sys/class/powercap/intel-rapl/intel-rapl:0";

/// The root of a machine that has only the sensors that a test gives it.
struct Machine : ScratchFolder {
  EnergyOptions options(std::optional<double> watts = {}) const { return {watts, path()}; }
  Energy energy() const { return EnergyMeter(options()).read(); }

  /// Atomically, since a meter may be reading.
  void set(const std::string& file, Index value) const { write_file_atomically(*this / file, std::to_string(value)); }
  void count(const std::string& zone, Index joules) const { set(zone + "/energy_uj", joules * 1'000'000); }

  void add_zone(const std::string& zone, const std::string& name, Index joules = 0) const {
    write(zone + "/name", name + "\n");
    write(zone + "/max_energy_range_uj", "1000000000\n");
    count(zone, joules);
  }
  void add_rail(const std::string& chip, int channel, const std::string& label, int millivolts, int milliamps) const {
    const std::string folder = "sys/bus/i2c/drivers/ina3221/" + chip;
    write(fmt::format("{}/in{}_label", folder, channel), label + "\n");
    set(fmt::format("{}/in{}_input", folder, channel), millivolts);
    set(fmt::format("{}/curr{}_input", folder, channel), milliamps);
  }
  void add_vcgencmd(const std::string& script) const {
    fs::permissions(write("usr/bin/vcgencmd", "#!/bin/sh\n" + script), fs::perms::owner_all);
  }
  void add_gpus() const { fs::create_symlink(SHOHIN_FAKE_NVML, *this / "libnvidia-ml.so.1"); }
};

void check_source(const Energy& energy, Energy::Basis basis, std::string_view words) {
  INFO(energy.source);
  CHECK(energy.basis == basis);
  CHECK(energy.source.find(words) != std::string::npos);
}

double watts_of(const Energy& energy) { return energy.joules / energy.seconds; }

TEST_CASE("without a sensor, energy is estimated from a given wattage or is unavailable") {
  const Machine machine;
  check_source(machine.energy(), unavailable, "no energy sensor was found; give --watts");
  const Energy energy = EnergyMeter(machine.options(7.5)).read();
  check_source(energy, estimated, "7.5 W");
  CHECK(watts_of(energy) == Approx(7.5));
  CHECK(std::string(energy.basis_name()) == "estimated");
  check_refused([&] { EnergyMeter(machine.options(0)).read(); }, "must be a positive number");
}

TEST_CASE("RAPL counts packages and memory, and nothing twice") {
  const Machine machine;
  const std::vector<std::pair<std::string, std::string>> zones{{kPackage, "package-0"},
                                                               {kPackage + "/../intel-rapl:1", "package-1"},
                                                               {kPackage + "/intel-rapl:0:1", "dram"},
                                                               {kPackage + "/intel-rapl:0:0", "core"},
                                                               {kPackage + "/../intel-rapl:2", "psys"}};
  for (const auto& [zone, name] : zones) machine.add_zone(zone, name, 100);
  const EnergyMeter meter(machine.options(50));
  for (int i = 0; const auto& [zone, name] : zones) machine.count(zone, 100 + (1 << i++));
  check_source(meter.read(), measured, "package-0 (a whole processor) + RAPL dram (memory) + RAPL package-1");
  CHECK(meter.read().joules == Approx(1 + 2 + 4));
}

TEST_CASE("a counter may wrap again and again") {
  const Machine machine;
  machine.add_zone(kPackage, "package-0", 900);
  const EnergyMeter meter(machine.options());
  machine.count(kPackage, 500);
  CHECK(meter.read().joules == Approx(600));
  machine.count(kPackage, 100);
  CHECK(meter.read().joules == Approx(1200));
}

TEST_CASE("a counter that stands still, fails or is unreadable gives a reason, not zero") {
  const Machine machine;
  machine.add_zone(kPackage, "package-0");
  const EnergyMeter meter(machine.options());
  check_source(meter.read(), unavailable, "has counted nothing");
  fs::remove(machine / kPackage / "energy_uj");
  check_source(meter.read(), unavailable, "has stopped answering");
  check_source(machine.energy(), unavailable, "run as root");
  check_source(EnergyMeter(machine.options(5)).read(), estimated, "run as root");
  machine.count(kPackage, 3);
  CHECK(meter.read().joules == Approx(3));
}

TEST_CASE("GPUs add to the processor, unless they are left out") {
  const Machine machine;
  machine.add_zone(kPackage, "package-0");
  machine.add_gpus();
  const EnergyMeter all(machine.options());
  const EnergyMeter processor({.root = machine.path(), .gpus = false});
  machine.count(kPackage, 10);
  const Energy energy = all.read();
  CHECK(energy.joules == Approx(10 + 1.5 + 3));
  check_source(energy, measured, "GPU 2 (the whole card) cannot be read: it takes a GPU from Volta on");
  CHECK(processor.read().joules == Approx(10));
}

TEST_CASE("of several GPUs, only the one that does the work counts") {
  const Machine machine;
  machine.add_gpus();
  const EnergyMeter second({.root = machine.path(), .gpu = "00000000:01:00.0"});
  CHECK(second.read().joules == Approx(3));
}

TEST_CASE("a Jetson's input rail stands for all its others, and for its GPU") {
  const Machine machine;
  machine.add_rail("1-0040/hwmon/hwmon3", 1, "VDD_SOC", 5000, 300);
  machine.add_rail("1-0040/hwmon/hwmon3", 2, "VDD_IN", 5000, 1200);
  machine.add_gpus();
  check_source(machine.energy(), measured, "VDD_IN (the Jetson module, without its carrier board)");
  CHECK(watts_of(machine.energy()) == Approx(6));
}

TEST_CASE("without an input rail, a Jetson's separate rails are added") {
  const Machine machine;
  machine.add_rail("1-0040/hwmon/hwmon1", 1, "VDD_GPU_SOC", 20000, 100);
  machine.add_rail("1-0040/hwmon/hwmon1", 3, "VIN_SYS_5V0", 5000, 800);
  machine.add_rail("1-0040/hwmon/hwmon1", 4, "shunt", 900, 900);
  machine.add_rail("1-0041/hwmon/hwmon2", 1, "VDD_CV", 20000, 50);
  machine.add_rail("1-0041/hwmon/hwmon2", 2, "VDDQ_VDD2_1V8AO", 5000, 100);
  CHECK(watts_of(machine.energy()) == Approx(2 + 4 + 1));
}

TEST_CASE("an older Jetson Nano's milliwatts are integrated") {
  const Machine machine;
  machine.write("sys/bus/i2c/drivers/ina3221x/6-0040/iio:device0/in_power0_input", "2500\n");
  CHECK(watts_of(machine.energy()) == Approx(2.5));
}

TEST_CASE("a Raspberry Pi 5's rails are polled unasked, and paired by name") {
  const Machine machine;
  machine.add_vcgencmd(R"(printf x >>"$0.calls"
    echo "   3V3_SYS_A current(1)=0.50000000A
      VDD_CORE_A current(7)=2.00000000A
      VDD_CORE_V volt(15)=0.75000000V
       3V3_SYS_V volt(9)=3.30000000V
         EXT5V_V volt(24)=5.10000000V")");
  const EnergyMeter meter(machine.options());
  for (const Stopwatch watch; fs::file_size(machine / "usr/bin/vcgencmd.calls") < 2;) {
    if (watch.seconds() > 60) FAIL("the meter does not poll");
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  check_source(meter.read(), measured, "without USB");
  CHECK(watts_of(meter.read()) == Approx(0.5 * 3.3 + 2 * 0.75));
}

TEST_CASE("an older Raspberry Pi has no figure") {
  const Machine machine;
  machine.add_vcgencmd(R"(echo 'error=1 error_msg="Command not registered"')");
  check_source(machine.energy(), unavailable, "it takes a Pi 5");
}

TEST_CASE("energy per image leaves out the warm-up, and has the windows' spread") {
  const Machine machine;
  machine.add_zone(kPackage, "package-0");
  // A window of no time takes one step.
  const std::array totals{500, 504, 512, 524, 540, 560};
  std::size_t steps = 0;
  const EnergyUse use = measure_energy([&] { machine.count(kPackage, totals.at(steps++)); }, 4, {machine.options(), 0});
  check_source(use.total, measured, "package-0");
  CHECK(use.total.joules == Approx(60));
  CHECK(use.joules_per_image->mean == Approx(3));
  CHECK(use.joules_per_image->deviation == Approx(std::sqrt(2.5)));
  CHECK_FALSE(use.idle_watts);  // The counter stood still.
}

TEST_CASE("idle power is measured, and never estimated") {
  const Machine machine;
  const auto use = [&](std::optional<double> watts) { return measure_energy([] {}, 1, {machine.options(watts), 0}); };
  CHECK_FALSE(use({}).watts);
  CHECK(use(9).watts->mean == Approx(9));
  CHECK_FALSE(use(9).idle_watts);
  machine.add_rail("1-0040/hwmon/hwmon0", 1, "VDD_IN", 5000, 400);
  CHECK(use(9).idle_watts.value() == Approx(2));
}

TEST_CASE("windows that were not measured alike give no figure") {
  const Machine machine;
  machine.add_zone(kPackage, "package-0");
  Index steps = 0;
  const auto step = [&] { machine.count(kPackage, std::min<Index>(++steps, 3)); };
  const EnergyUse use = measure_energy(step, 1, {machine.options(5), 0});
  check_source(use.total, unavailable, "the sensors changed");
  CHECK_FALSE(use.joules_per_image);
}

}  // namespace
}  // namespace shohin::test
