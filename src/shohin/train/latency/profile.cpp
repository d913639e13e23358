#include "shohin/train/latency/profile.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "shohin/datasets/tables/text.h"
#include "shohin/model/file.h"
#include "shohin/model/json.h"

namespace shohin {
namespace {

constexpr const char* kFormatKey = "shohin.profile";
constexpr int kFormat = 1;  // It must grow with any change to the terms.

using Terms = std::vector<double>;

/// Shares 1 between the two nearest of `count` knots, which are 2^first and each 2^step times the one before. A rate
/// for each knot then makes a rate that bends with the size.
Terms knots(double size, double first, double step, int count) {
  const double at = std::clamp((std::log2(std::max(size, 1.0)) - first) / step, 0.0, count - 1.0);
  Terms shares(count);
  for (int i = 0; i < count; ++i) shares[i] = std::max(0.0, 1 - std::abs(at - i));
  return shares;
}

double round_up(double size, double grain) { return std::ceil(size / grain) * grain; }

Terms terms_of(const StepWork& w, double lanes, double all_weights) {
  const double pixels = w.height * w.width;
  const Terms by_pixels = knots(pixels, 0, 2, 8);
  const Terms by_channels = knots(std::sqrt(w.sources * w.targets), 2, 2, 5);
  // The fit starts with these, so they also cover the sizes that it never met.
  Terms terms{1,
              w.macs,
              w.written,
              w.read,
              w.weights,
              w.targets,
              w.targets * w.height,
              w.read * w.reading_stages,
              w.written * w.writing_stages,
              w.written * w.slow_stages};
  const auto add = [&](double amount, const Terms& first, const Terms& second = {1}) {
    for (const double a : first) {
      for (const double b : second) terms.push_back(amount * a * b);
    }
  };
  add(w.macs, by_pixels, by_channels);
  add(w.macs, w.is_rectified ? Terms{1, 0} : Terms{0, 1}, knots(w.targets, 4, 1, 6));
  // Vectors along rows, along the whole map, or over Winograd's patches may be partly empty.
  add(w.macs * round_up(w.width, lanes) / w.width, by_pixels);
  add(w.macs * round_up(pixels, lanes) / pixels, by_pixels);
  for (const double patch : {2, 4}) {
    const double patches = round_up(std::ceil(w.height / patch) * std::ceil(w.width / patch), lanes);
    add(w.weights * patches, by_pixels);
    add((w.sources + w.targets) * patches, by_pixels);
  }
  add(w.read, by_pixels);
  add(w.written, by_pixels);
  add(w.read * w.taps, by_pixels);
  add(w.targets, by_pixels);
  // Which cache holds the maps, and which the weights.
  add(w.read + w.written, knots(w.read + w.written, 12, 2, 6));
  add(w.read + w.written, knots(w.arena, 15, 1, 8));
  add(w.macs, knots(w.arena, 15, 1, 8));
  // Channels that lie whole pages apart compete for the same lines.
  add(std::fmod(pixels, 1024) == 0 ? 1 : 0, {w.macs, w.read, w.written});
  add(w.weights, knots(all_weights, 16, 2, 5), by_pixels);
  return terms;
}

}  // namespace

std::vector<Terms> terms_of(const std::vector<StepWork>& all, Index lanes) {
  double weights = 0;
  for (const StepWork& step : all) weights += step.weights;
  std::vector<Terms> terms;
  for (const StepWork& step : all) terms.push_back(terms_of(step, static_cast<double>(lanes), weights));
  return terms;
}

double LatencyProfile::estimate(const std::vector<StepWork>& steps) const {
  double seconds = 0;
  for (std::size_t i = 0; const Terms& terms : terms_of(steps, lanes)) {
    const Terms& own = rates.at(static_cast<std::size_t>(steps[i++].kind));
    seconds = std::inner_product(terms.begin(), terms.end(), own.begin(), seconds);
  }
  return seconds;
}

void save_profile(const LatencyProfile& p, const std::filesystem::path& path) {
  const Json json{
      {kFormatKey, kFormat}, {"device", p.device}, {"lanes", p.lanes}, {"networks", p.networks}, {"rates", p.rates}};
  write_file_atomically(path, to_text(json) + '\n');
}

LatencyProfile load_profile(const std::filesystem::path& path) {
  constexpr std::uintmax_t kLargest = 1 << 20;
  if (std::error_code error; std::filesystem::file_size(path, error) > kLargest && !error)
    throw InputError("{}: it is too large for a profile; give the file that `shohin profile` wrote", path.string());
  Problems notes;
  const std::string text = read_text(path, notes);
  try {
    return read_json(text, [](const Json& json) {
      if (!json.contains(kFormatKey) || json.at(kFormatKey) != kFormat)
        throw InputError("it is no profile of this version of Shohin");
      LatencyProfile p{json.at("device"), json.at("lanes"), json.at("networks")};
      json.at("rates").get_to(p.rates);
      const auto is_whole = [count = terms_of(StepWork(), 1, 0).size()](const Terms& rates) {
        return rates.size() == count && std::ranges::min(rates) >= 0 && std::ranges::max(rates) > 0;
      };
      if (p.lanes < 1 || !std::ranges::all_of(p.rates, is_whole)) throw InputError("its rates are damaged");
      return p;
    });
  } catch (const InputError& error) {
    throw InputError("{}: {}; run `shohin profile` on the board", path.string(), error.what());
  }
}

}  // namespace shohin
