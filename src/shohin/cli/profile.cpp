#include "shohin/cli/output.h"
#include "shohin/cli/parser.h"
#include "shohin/train/latency/profiler.h"
#include "shohin/train/run_folder.h"

namespace shohin::cli {

void profile_command(Arguments arguments) {
  Parser parser("profile",
                "Times random networks on this board, so that --target can estimate its latency from any machine.",
                "  shohin profile --out board.json\n"
                "  shohin profile --out board-4.json --threads 4");
  std::string out = "board.json";
  double seconds = 100;
  parser.option("--out", out, text("FILE"), "A new file. Default: board.json");
  parser.option("--time", seconds, duration(), "Default: 100s");
  parser.default_to_one_thread();
  parser.parse(arguments);
  require_new_file(out, "--out");

  const DevicePtr device = parser.open_device();
  fmt::print(stderr, "timing {} for {:g} s; keep the board otherwise idle\n", device->description(), seconds);
  const std::vector<TimedNetwork> networks = time_random_networks(device, seconds);
  save_profile(fit_profile(*device, networks), out);
  const double error = profile_error(*device, networks);
  if (parser.json())
    return print_json(
        {{"profile", out}, {"device", device->description()}, {"networks", networks.size()}, {"error_p90", error}});
  fmt::print(
      "profile   {}\ndevice    {}\nnetworks  {}\nerror     under {:.0f}% for nine in ten that a fit had not seen\n",
      printable(out), device->description(), networks.size(), std::ceil(100 * error));
}

}  // namespace shohin::cli
