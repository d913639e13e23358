// One labelled image as a reader finds it, before any file is decoded.
#pragma once

#include <cmath>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "shohin/model/image.h"

namespace shohin {

/// The label that nobody gave: of a sample in some task, or of a pixel. It counts in no loss and no metric.
inline constexpr float kUnknown = std::numeric_limits<float>::quiet_NaN();
inline bool is_known(float label) { return !std::isnan(label); }

/// An object, in fractions of the upright image's width and height. It lies inside the image and has an area.
struct Box {
  float left = 0, top = 0, right = 0, bottom = 0;
  Index label = 0;
  bool crowd = false;      // COCO's: a region of many objects.
  bool difficult = false;  // Pascal VOC's: an object that a detector need not find.
};

/// Scaled, and then shifted.
inline Box moved(Box box, float x_scale, float y_scale, float x0 = 0, float y0 = 0) {
  for (float* x : {&box.left, &box.right}) *x = *x * x_scale + x0;
  for (float* y : {&box.top, &box.bottom}) *y = *y * y_scale + y0;
  return box;
}

/// What the pixels of a dense task's files stand for.
struct PixelCoding {
  /// For masks: each `RawMap::code`, with its class or kUnknown. Empty for dense regression.
  std::map<std::uint32_t, float> classes;
  Index channels = 1;                    // How many of a file's channels are labels.
  std::optional<std::uint16_t> invalid;  // In dense regression, the value of a pixel that was not measured.
};

/// A dense task's label. `read_label_map` decodes it.
struct DenseLabel {
  std::string path;  // If empty, `image` holds what a file would.
  std::shared_ptr<const PixelCoding> coding;
  Image image;

  bool is_missing() const { return path.empty() && image.pixels.empty(); }
};

struct Sample {
  std::string file;  // An image file. If empty, the sample is built in or from an archive, and `image` holds it.
  Image image;
  /// For each task a class's number, a regression's value or kUnknown. It is 0 for a label in `maps` or `boxes`.
  std::vector<float> labels;
  std::vector<DenseLabel> maps;  // For each task, if any task is dense.
  std::vector<Box> boxes;        // Of the detection task, of which there is at most one. None in a background image.
  std::string group;             // If not empty, samples that share it are never cut apart.
  Index stratum = 0;             // Cuts keep the proportions of these. It does not depend on which tasks are chosen.
  std::optional<Index> id;       // COCO's number for the image.
  ImageSize stated_size;         // What the file of its boxes takes the image's size to be, if it says.
};

using Samples = std::vector<Sample>;

/// Decoded and upright.
Image image_of(const Sample&);

/// The same for identical images. It reads the file.
std::uint64_t content_digest(const Sample&);

/// The photo that the sample is an augmented copy of, by Roboflow's names: NAME for NAME.rf.HASH.jpg. Otherwise empty.
std::string_view source_name(const Sample&);

/// Changes when the sample's image or dense labels do. It looks at the files' sizes and times, and reads none of them.
std::uint64_t fingerprint(const Sample&);

}  // namespace shohin
