#include "shohin/train/coco_results.h"

#include "shohin/model/json.h"

namespace shohin {

void CocoResults::add(const Sample& sample, Index number, std::span<const Detection> detections) {
  const Json image = sample.id || sample.file.empty() ? Json(sample.id.value_or(number))
                                                      : Json(std::filesystem::path(sample.file).stem().string());
  for (const Detection& d : detections) {
    const Index category = class_ids_.empty() ? d.label : class_ids_[d.label];
    if (category < 0) continue;  // The data has no such class.
    entries_ += fmt::format(R"({}{{"image_id":{},"category_id":{},"bbox":[{},{},{},{}],"score":{}}})",
                            entries_.empty() ? "" : ",\n", to_text(image), category, d.left, d.top, d.right - d.left,
                            d.bottom - d.top, d.score);
  }
}

}  // namespace shohin
