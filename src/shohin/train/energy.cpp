#include "shohin/train/energy.h"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "shohin/core/error.h"
#include "shohin/train/energy_sensors.h"
#include "shohin/train/stopwatch.h"

namespace shohin {
namespace {

/// Adds up one sensor's readings. The next good reading bridges a failed one.
struct Tally {
  EnergySensor sensor;
  double last = 0;
  double last_seconds = 0;
  double joules = 0;

  bool update(double seconds) {
    const std::optional<double> now = sensor.read();
    if (!now) return false;
    if (sensor.unit == EnergySensor::Unit::watts) {
      joules += (last + *now) / 2 * (seconds - last_seconds);
    } else {
      joules += *now >= last ? *now - last : *now + std::max(sensor.wraps_at - last, 0.0);
    }
    last = *now;
    last_seconds = seconds;
    return true;
  }
};

}  // namespace

class EnergyMeter::Poller {
 public:
  Poller(EnergySensors found, std::optional<double> watts) : watts_(watts), obstacles_(std::move(found.obstacles)) {
    auto period = std::chrono::milliseconds::max();
    for (const EnergySensor& sensor : found.sensors) {
      if (const std::optional<double> first = sensor.read()) {
        tallies_.push_back({sensor, *first});
        period = std::min(period, sensor.period);
      } else {
        obstacles_.push_back(fmt::format("{} cannot be read: {}", sensor.name, sensor.remedy));
      }
    }
    if (!tallies_.empty()) thread_ = std::jthread([this, period](const std::stop_token& stop) { poll(stop, period); });
  }

  bool has_sensors() const { return !tallies_.empty(); }

  Energy read() {
    const std::scoped_lock lock(mutex_);
    Energy energy{.seconds = watch_.seconds()};
    std::vector<std::string> counted;
    std::vector<std::string> remarks = obstacles_;
    for (Tally& tally : tallies_) {
      if (!tally.update(energy.seconds)) {
        remarks.push_back(tally.sensor.name + " has stopped answering");
      } else if (tally.joules <= 0) {
        remarks.push_back(tally.sensor.name + " has counted nothing: it is too soon, or the sensor is a virtual one");
      } else {
        counted.push_back(tally.sensor.name);
        energy.joules += tally.joules;
      }
    }
    if (!counted.empty()) {
      energy.basis = Energy::Basis::measured;
      remarks.insert(remarks.begin(), fmt::to_string(fmt::join(counted, " + ")));
    } else if (watts_) {
      energy.basis = Energy::Basis::estimated;
      energy.joules = *watts_ * energy.seconds;
      remarks.insert(remarks.begin(), fmt::format("the given {:g} W times the time", *watts_));
    } else {
      if (remarks.empty()) remarks.emplace_back("no energy sensor was found");
      remarks.emplace_back("give --watts for an estimate");
    }
    energy.source = fmt::to_string(fmt::join(remarks, "; "));
    return energy;
  }

 private:
  void poll(const std::stop_token& stop, std::chrono::milliseconds period) {
    std::condition_variable_any alarm;
    std::unique_lock lock(mutex_);
    while (!alarm.wait_for(lock, stop, period, [&] { return stop.stop_requested(); })) {
      const double seconds = watch_.seconds();
      for (Tally& tally : tallies_) tally.update(seconds);
    }
  }

  std::optional<double> watts_;
  std::vector<std::string> obstacles_;
  std::vector<Tally> tallies_;
  Stopwatch watch_;
  std::mutex mutex_;
  std::jthread thread_;  // Last, so that it ends before what it uses.
};

const char* Energy::basis_name() const {
  return std::array{"unavailable", "estimated", "measured"}.at(static_cast<std::size_t>(basis));
}

EnergyMeter::EnergyMeter(const EnergyOptions& options) {
  if (options.watts && !(*options.watts > 0 && std::isfinite(*options.watts)))
    throw InputError("a wattage must be a positive number, not {}", *options.watts);
  poller_ = std::make_unique<Poller>(find_energy_sensors(options), options.watts);
}

EnergyMeter::EnergyMeter(EnergyMeter&&) noexcept = default;
EnergyMeter& EnergyMeter::operator=(EnergyMeter&&) noexcept = default;
EnergyMeter::~EnergyMeter() = default;

bool EnergyMeter::has_sensors() const { return poller_->has_sensors(); }

Energy EnergyMeter::read() const { return poller_->read(); }

}  // namespace shohin
