// What the readers of boxes share.
#pragma once

#include <unordered_map>

#include "shohin/datasets/dataset.h"

namespace shohin {

/// Clips a box to the image, or drops one that has no area there. Either is noted.
void add_box(Sample&, Box, const Place&, Problems&);

/// Sets the size that boxes in pixels refer to: the given one or, if that is 0, the image's own. Returns false, with an
/// error added, if the image is needed and cannot be read.
bool set_stated_size(Sample&, ImageSize, Problems&);

/// As `add_box`, with the left, top, right and bottom given in pixels of the stated size.
void add_box_in_pixels(Sample&, const std::array<double, 4>& sides, Box, const Place&, Problems&);

/// Numbers classes in the order in which they are met.
class ClassNumbers {
 public:
  Index of(const std::string& name);
  const std::vector<std::string>& names() const { return names_; }

 private:
  std::vector<std::string> names_;
  std::unordered_map<std::string, Index> numbers_;
};

/// Gives the dataset its task, and each sample the rarest class in it as its stratum.
void finish_boxes(Dataset&, std::vector<std::string> classes);

}  // namespace shohin
