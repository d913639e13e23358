// What `shohin check` writes.
#pragma once

#include "shohin/datasets/check/inspection.h"

namespace shohin {

/// One offline page: the splits, each task's balance, the problems and a contact sheet with the labels drawn.
std::string check_page(const std::string& location, const Dataset&, const std::vector<Balance>&);

std::string problems_csv(const Problems&);

}  // namespace shohin
