// The commands of `shohin`. Each parses its options, calls the library and prints.
#pragma once

#include <span>

namespace shohin::cli {

/// The command's name, then its arguments.
using Arguments = std::span<const char* const>;

void check_command(Arguments);
void train_command(Arguments);
void search_command(Arguments);
void search_branches_command(Arguments);
void search_predictors_command(Arguments);
void search_cells_command(Arguments);
void search_front_command(Arguments);
void prune_command(Arguments);
void quantize_command(Arguments);
void profile_command(Arguments);
void eval_command(Arguments);
void predict_command(Arguments);
void compare_command(Arguments);
void info_command(Arguments);
void bench_command(Arguments);
void export_command(Arguments);
void run_command(Arguments);

/// Thrown once `--help` has been answered.
struct HelpShown {};

}  // namespace shohin::cli
