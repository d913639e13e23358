#include "shohin/cli/network_options.h"

#include <sstream>

#include "shohin/core/error.h"
#include "shohin/model/file.h"

namespace shohin::cli {
namespace {

std::vector<std::string> read_labels(const std::string& path) {
  constexpr std::size_t kLargestFile = 8 << 20;
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  constexpr std::string_view kBlanks = " \t\r\n";
  std::string text(as_text(read_file(path, kLargestFile)));
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  std::istringstream lines(text.substr(0, text.find_last_not_of(kBlanks) + 1) + ' ');
  const char line_end = text.find('\n') == std::string::npos ? '\r' : '\n';
  std::vector<std::string> names;
  for (std::string line; std::getline(lines, line, line_end); names.push_back(line)) {
    line.erase(line.find_last_not_of(kBlanks) + 1).erase(0, line.find_first_not_of(kBlanks));
    if (line.empty()) throw InputError("{}:{}: the line is empty; give one class a line", path, names.size() + 1);
  }
  return names;
}

}  // namespace

NetworkOptions::NetworkOptions(Parser& parser, Use use) {
  const std::string zoo = use == Use::trained_model ? "" : fmt::format(", or {}", kZooNames);
  parser.positional("model", name_, "A model file, a run folder or an .onnx file" + zoo);
  parser.option("--size", settings_.size, image_size(), "Of the input. Default: the model's own");
  if (use != Use::trained_model)
    parser.option("--classes", settings_.classes, whole(1, 1'000'000),
                  "Of a zoo network. Default: 10, or 1 map for a dense one");
  if (use == Use::network) return;
  parser.option("--mean", settings_.normalisation.mean, reals(0, 1),
                "Of pixels scaled to 0-1. An ONNX file from another tool needs it");
  parser.option("--std", settings_.normalisation.std, reals(0.001, 1), "Likewise");
  parser.option("--labels", settings_.class_names, Kind<std::vector<std::string>>{"FILE", read_labels},
                "The classes' names, one a line. Default: the model's own, or their numbers");
}

Graph NetworkOptions::open() const { return ModelSource(name_).open(settings_).on_one_image(); }

}  // namespace shohin::cli
