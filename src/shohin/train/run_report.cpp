#include "shohin/train/run_report.h"

#include "shohin/report/page.h"
#include "shohin/train/report_sections.h"
#include "shohin/train/run_folder.h"

namespace shohin {

void write_report(const std::filesystem::path& folder, const RunReport& report) {
  Html body = report.facts.empty() ? Html() : facts(report.facts);
  if (report.evaluation) {
    write_file_atomically(folder / RunFolder::kScoresFile, to_json(*report.evaluation) + '\n');
    body += summary_section(*report.evaluation);
  }
  write_file_atomically(folder / RunFolder::kReportFile, page(folder.string(), body += report.sections));
}

}  // namespace shohin
