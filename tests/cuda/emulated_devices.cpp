#include "emulator.h"
#include "shohin/devices/cuda.h"
#include "support/checks.h"

namespace shohin::test {

const std::vector<DevicePtr>& all_devices() {
  using enum emulator::Order;
  // The number of multiprocessors changes the choice of tiles.
  static const std::vector<DevicePtr> devices = [] {
    std::vector<DevicePtr> all;
    for (const emulator::Machine& machine :
         {emulator::Machine{.architecture = 75, .multiprocessors = 1, .order = forward},
          {.architecture = 75, .multiprocessors = 4, .order = reverse},
          {.architecture = 75, .multiprocessors = 40, .order = shuffled},
          {.architecture = 80, .multiprocessors = 1, .order = shuffled}}) {
      const emulator::Fitted fitted(machine);
      all.push_back(open_cuda());
    }
    return all;
  }();
  return devices;
}

}  // namespace shohin::test
