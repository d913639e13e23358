// What every run leaves for people and scripts to read: its report and, once it has a result, its scores.
#pragma once

#include "shohin/report/html.h"
#include "shohin/train/evaluation.h"

namespace shohin {

struct RunReport {
  std::vector<std::pair<std::string, std::string>> facts;
  const Evaluation* evaluation = nullptr;
  Html sections;
};

void write_report(const std::filesystem::path& folder, const RunReport&);

}  // namespace shohin
