// Alone in its file, so that the tests of another device can link their own list instead.
#include "support/checks.h"
#include "support/hostile_device.h"

namespace shohin::test {

const std::vector<DevicePtr>& all_devices() {
  static const std::vector<DevicePtr> devices = [] {
    std::vector<DevicePtr> all;
    for (const std::string& isa : cpu_isas()) {
      if (isa.find('-') != std::string::npos) continue;  // An extension changes only int8, which has its own tests.
      for (const int threads : {1, 2, 3}) all.push_back(open_cpu({threads, isa}));
      for (const int threads : {2, 16}) all.push_back(open_hostile_cpu({threads, isa}));
    }
    return all;
  }();
  return devices;
}

}  // namespace shohin::test
