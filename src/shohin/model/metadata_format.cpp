#include "shohin/model/metadata_format.h"

#include "shohin/model/model_file.h"

namespace shohin {

// A split's keys are one string of hexadecimal digits: many readers of JSON would round numbers of 64 bits.
constexpr std::size_t kKeyDigits = 16;

Json write_cut(const Cut& cut) {
  Json json{{"val_fraction", cut.val_fraction}};
  if (!cut.group.empty()) json["group"] = cut.group;
  std::map<std::string, std::string> pins;
  for (const auto& [key, split] : cut.pins) pins[kSplitNames.at(split)] += fmt::format("{:0{}x}", key, kKeyDigits);
  if (!pins.empty()) json["pins"] = pins;
  return json;
}

Cut read_cut(const Json& json) {
  Cut cut{json.at("val_fraction"), json.value("group", "")};
  const Json pins = json.value("pins", Json::object());
  for (const Split split : {kTrain, kVal, kTest}) {
    const std::string keys = pins.value(kSplitNames.at(split), "");
    for (std::size_t at = 0; at + kKeyDigits <= keys.size(); at += kKeyDigits)
      cut.pins[std::strtoull(keys.substr(at, kKeyDigits).c_str(), nullptr, 16)] = split;
  }
  return cut;
}

Json write_suppression(const Suppression& s) {
  return {{"threshold", s.threshold}, {"overlap", s.overlap}, {"by_class", s.by_class}};
}

Suppression read_suppression(const Json& json) {
  return {json.at("threshold"), json.at("overlap"), json.at("by_class")};
}

bool is_letterbox(std::string_view resize) {
  if (resize == "letterbox" || resize == "stretch") return resize == "letterbox";
  throw VersionError("its way of resizing is unknown to this version; use a newer Shohin");
}

}  // namespace shohin
