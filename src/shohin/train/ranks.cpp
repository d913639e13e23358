#include "shohin/train/ranks.h"

#include <algorithm>
#include <thread>

namespace shohin {

bool Ranks::any(bool own) const { return size() == 1 ? own : std::ranges::count(gather(own ? "y" : "n"), "y") > 0; }

double Ranks::decided(const std::function<double()>& decide) const {
  return decided_list([&] { return std::vector{decide()}; })[0];
}

std::vector<double> Ranks::decided_list(const std::function<std::vector<double>()>& decide) const {
  return gather_numbers(leads() ? decide() : std::vector<double>());
}

std::vector<double> Ranks::gather_numbers(const std::vector<double>& own) const {
  std::string bytes;
  for (const std::string& part : gather({reinterpret_cast<const char*>(own.data()), own.size() * sizeof(double)}))
    bytes += part;
  std::vector<double> values(bytes.size() / sizeof(double));
  std::ranges::copy(bytes, reinterpret_cast<char*>(values.data()));
  return values;
}

Ranks::Message Ranks::receive() const {
  while (true) {
    if (std::optional<Message> message = poll()) return *message;
    std::this_thread::sleep_for(std::chrono::microseconds(500));
  }
}

}  // namespace shohin
