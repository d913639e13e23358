#include "shohin/cli/network_options.h"
#include "shohin/cli/output.h"
#include "shohin/core/host.h"
#include "shohin/train/benchmark.h"

namespace shohin::cli {
namespace {

constexpr double kMegabyte = 1 << 20;

double gflops(const Plan::WaveTime& wave) { return 2e-9 * static_cast<double>(wave.macs) / wave.seconds; }

void print_layers(const std::vector<Plan::WaveTime>& waves) {
  std::vector<std::vector<std::string>> rows{{"layer", "fused ops", "output", "ms", "GFLOP/s"}};
  for (const Plan::WaveTime& wave : waves) {
    rows.push_back({wave.layer, wave.ops, to_string(wave.shape), fmt::format("{:.3f}", 1e3 * wave.seconds),
                    wave.macs > 0 ? fmt::format("{:.0f}", gflops(wave)) : ""});
  }
  print_table(rows, 3);
  fmt::print("\n");
}

/// The seconds of each cell, block or stage: of the layers whose names agree up to their first number.
std::vector<std::pair<std::string, double>> blocks_of(const std::vector<Plan::WaveTime>& waves) {
  std::vector<std::pair<std::string, double>> blocks;
  for (const Plan::WaveTime& wave : waves) {
    const std::size_t number = wave.layer.find_first_of("0123456789");
    std::string name = wave.layer.substr(0, wave.layer.find('.', number == std::string::npos ? 0 : number));
    if (name.empty()) name = blocks.empty() ? "input" : blocks.back().first;
    auto block = std::ranges::find(blocks, name, [](const auto& entry) { return entry.first; });
    if (block == blocks.end()) block = blocks.emplace(block, name, 0);
    block->second += wave.seconds;
  }
  return blocks;
}

void print_blocks(const std::vector<Plan::WaveTime>& waves) {
  double total = 0;
  for (const Plan::WaveTime& wave : waves) total += wave.seconds;
  std::vector<std::vector<std::string>> rows{{"block", "ms", "share"}};
  for (const auto& [name, seconds] : blocks_of(waves))
    rows.push_back({name, fmt::format("{:.3f}", 1e3 * seconds), fmt::format("{:.1f}%", 100 * seconds / total)});
  print_table(rows, 1);
  fmt::print("\n");
}

Json json_of(const EnergyUse& use) {
  const auto figure = [](const std::optional<Reading>& reading) {
    return reading ? Json{{"mean", reading->mean}, {"deviation", reading->deviation}} : Json();
  };
  return {{"basis", use.total.basis_name()},
          {"source", use.total.source},
          {"joules_per_image", figure(use.joules_per_image)},
          {"watts", figure(use.watts)},
          {"idle_watts", use.idle_watts ? Json(*use.idle_watts) : Json()}};
}

void print_energy(const EnergyUse& use) {
  const auto figure = [&](const std::optional<Reading>& reading, double scale, const char* unit) -> std::string {
    if (!reading) return "unavailable";
    const bool varies = reading->deviation > 1e-9 * reading->mean;  // A given wattage does only by rounding.
    return fmt::format("{:.4g}{} {}, {}", scale * reading->mean,
                       varies ? fmt::format(" ± {:.2g}", scale * reading->deviation) : "", unit,
                       use.total.basis_name());
  };
  fmt::print("energy   {}\npower    {}\nidle     {}\nsource   {}\n", figure(use.joules_per_image, 1e3, "mJ per image"),
             figure(use.watts, 1, "W"),
             use.idle_watts ? fmt::format("{:.4g} W, measured", *use.idle_watts) : "unavailable",
             printable(use.total.source));
}

}  // namespace

void bench_command(Arguments arguments) {
  Parser parser("bench", "Times a network on a random batch: tensor in to tensors out, or a whole training step.",
                "  shohin bench runs/1\n"
                "  shohin bench snas:12@4-10-4 --train --batch 96\n"
                "  shohin bench mobilenet:0.25 --size 64 --threads 1 --layers");
  NetworkOptions network_options(parser);
  BenchmarkOptions options;
  std::optional<Index> batch;
  bool energy = false;
  EnergyRun energy_run;
  parser.flag("--train", options.train, "Time forward, loss, backward and Adam");
  parser.option("--batch", batch, whole(1), "Default: 1, or 32 with --train");
  parser.option("--steps", options.steps, whole(1, 10'000'000), "Timed steps. Default: about two seconds' worth");
  parser.flag("--layers", options.profile, "Also time each layer, and each cell or block");
  parser.flag("--energy", energy, "Also measure energy per image, power and idle power, in a run of their own");
  parser.option("--watts", energy_run.meter.watts, real(1e-3, 1e6), "For an estimate where no sensor can be read");
  parser.option("--energy-window", energy_run.window_seconds, duration(), "The length of each reading. Default: 1s");
  parser.parse(arguments);

  const Graph network = network_options.open();
  const DevicePtr device = parser.open_device();
  options.input = network.inputs[0].shape();
  options.input[0] = batch.value_or(options.train ? 32 : 1);
  energy_run.meter = energy_run.meter.on(*device);
  if (energy || energy_run.meter.watts) options.energy = energy_run;
  const BenchmarkResult r = benchmark(network, device, options);
  const double peak = static_cast<double>(peak_resident_bytes()) / kMegabyte;
  const double rate = static_cast<double>(options.input[0]) / r.median_seconds;

  if (parser.json()) {
    Json json{{"model", network_options.name()},
              {"input", options.input},
              {"train", options.train},
              {"device", device->description()},
              {"steps", r.steps},
              {"median_ms", 1e3 * r.median_seconds},
              {"p99_ms", 1e3 * r.p99_seconds},
              {"images_per_second", rate},
              {"compile_ms", 1e3 * r.compile_seconds},
              {"kernels", r.kernels},
              {"peak_rss_mb", peak}};
    for (const Plan::WaveTime& w : r.waves) {
      json["layers"].push_back(
          {{"name", w.layer}, {"ops", w.ops}, {"output", w.shape}, {"macs", w.macs}, {"ms", 1e3 * w.seconds}});
    }
    for (const auto& [name, seconds] : blocks_of(r.waves))
      json["blocks"].push_back({{"name", name}, {"ms", 1e3 * seconds}});
    if (r.energy) json["energy"] = json_of(*r.energy);
    return print_json(json);
  }
  if (options.profile) print_layers(r.waves), print_blocks(r.waves);
  fmt::print("{} {} on {}, {}\n", printable(network_options.name()), options.train ? "training" : "inference",
             to_string(options.input), device->description());
  fmt::print(
      "median   {:.3f} ms over {} steps, {} images/s\np99      {:.3f} ms\ncompile  {:.0f} ms, {} kernels\nmemory   "
      "{:.0f} MB at the peak\n",
      1e3 * r.median_seconds, grouped(r.steps), grouped(std::lround(rate)), 1e3 * r.p99_seconds,
      1e3 * r.compile_seconds, r.kernels, peak);
  if (r.energy) print_energy(*r.energy);
}

}  // namespace shohin::cli
