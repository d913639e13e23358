#include <algorithm>
#include <filesystem>
#include <sstream>

#include "shohin/cli/commands.h"
#include "shohin/cli/launcher.h"
#include "shohin/cli/output.h"
#include "shohin/devices/cpu.h"
#include "shohin/train/budget.h"

namespace shohin::cli {
namespace {

enum ExitCode : std::uint8_t { kDone = 0, kFault = 1, kBadInput = 2, kOverBudget = 3 };

struct Command {
  std::string_view name, summary;
  void (*run)(Arguments);
};

constexpr Command kCommands[] = {
    {"check", "Say what is in a dataset, and what is wrong with it", check_command},
    {"train", "Train a network on a dataset", train_command},
    {"search", "Find a small network: one for many tasks, or the best for a board", search_command},
    {"prune", "Make a model smaller and faster", prune_command},
    {"quantize", "Make a model int8", quantize_command},
    {"eval", "Score a model on a dataset", eval_command},
    {"predict", "Run a model on images", predict_command},
    {"compare", "Set models side by side", compare_command},
    {"info", "List a network's layers, parameters, MACs and memory", info_command},
    {"bench", "Time a network", bench_command},
    {"profile", "Time this board, for estimates on other machines", profile_command},
    {"export", "Write a model for another program or machine", export_command},
    {"run", "Run a network on raw tensors", run_command}};

void print_usage(std::FILE* to) {
  fmt::print(to, "Shohin trains vision networks and runs them.\nUsage: shohin COMMAND [OPTIONS]\n\nCommands:\n");
  for (const Command& command : kCommands) fmt::print(to, "  {:10}{}\n", command.name, command.summary);
  fmt::print(to,
             "\nExamples:\n"
             "  shohin train builtin:digits --out runs/digits\n"
             "  shohin predict runs/digits examples/digits\n"
             "  shohin train --help\n");
}

ExitCode run(Arguments arguments) {
  const std::string_view name = arguments.empty() ? "" : arguments[0];
  if (name.empty() || name == "--help" || name == "-h" || name == "help") {
    print_usage(name.empty() ? stderr : stdout);
    return name.empty() ? kBadInput : kDone;
  }
  if (name == "--version") {
    const auto yes_or_no = [](bool has) { return has ? "yes" : "no"; };
    fmt::print("shohin {}\n{}\ncuda: {}\nmpi: {}\n", SHOHIN_VERSION, open_cpu()->description(),
               yes_or_no(SHOHIN_HAS_CUDA), yes_or_no(kHasMpi));
    return kDone;
  }
  const auto* command = std::ranges::find(kCommands, name, &Command::name);
  if (command == std::end(kCommands)) throw InputError("there is no command '{}'; see `shohin --help`", name);
  command->run(arguments);
  if (std::fflush(stdout) != 0) throw std::runtime_error("cannot write the result to standard output");
  return kDone;
}

ExitCode fail(ExitCode code, const std::string& message) {
  std::istringstream lines("error: " + message);
  for (std::string line; std::getline(lines, line);) std::fprintf(stderr, "%s\n", printable(line).c_str());
  return code;
}

}  // namespace
}  // namespace shohin::cli

int main(int argc, char** argv) {
  using namespace shohin::cli;
  try {
    return run(Arguments(argv + 1, argv + argc));
  } catch (const HelpShown&) {
    return kDone;
  } catch (const shohin::InputError& error) {
    return fail(kBadInput, error.what());
  } catch (const shohin::BudgetError& error) {
    return fail(kOverBudget, error.what());
  } catch (const std::filesystem::filesystem_error& error) {
    return fail(kBadInput, error.what());
  } catch (const std::bad_alloc&) {
    return fail(kBadInput, "out of memory; use a smaller batch, size or network");
  } catch (const std::exception& error) {
    return fail(kFault, error.what());
  }
}
