// The papers' training settings. Each fills in only what the user has left open.
#pragma once

#include "shohin/train/recipe.h"

namespace shohin {

/// Multi-task branching: Rahman, Rizvee, Shomaji and Chakraborty.
void wish_as_the_branching_paper(Wishes&);
/// Cell composition: van Ipenburg, Sapra and Pimentel, as their own script has it.
void wish_as_the_cell_paper(Wishes&);
/// The YOLO-NAS paper gives only part of a recipe, for COCO's weights. This is its makers' for Roboflow's sets, without
/// the flip.
void wish_as_the_detection_paper(Wishes&);

/// That of the paper which the wished model comes from. Throws an InputError if there is none.
void wish_as_the_paper_of_model(Wishes&);

}  // namespace shohin
