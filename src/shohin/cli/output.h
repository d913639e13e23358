// How commands print. Results go to standard output, and everything else to standard error.
#pragma once

#include <filesystem>

#include "shohin/model/json.h"
#include "shohin/nas/before_and_after.h"
#include "shohin/report/numbers.h"

namespace shohin::cli {

void print_json(const Json&);
inline Json json_of(const std::optional<double>& number) { return number ? Json(*number) : Json(); }

/// Users' names and paths, with control characters made visible, so that they cannot steer a terminal.
std::string printable(std::string_view);

/// The first `text_columns` columns are aligned left, the others right.
void print_table(const std::vector<std::vector<std::string>>& rows, std::size_t text_columns);

void print_notes(const Dataset&);
Json json_of_evaluation(const std::filesystem::path& model_path, const Evaluation&);
void print_evaluation(const std::filesystem::path& model_path, const Evaluation&, bool json);
Json json_of(const BeforeAndAfter&);
void print_comparison(const BeforeAndAfter&);

}  // namespace shohin::cli
