// What a model file and ONNX metadata both hold, as JSON. It is a heavy header: include it from source files only.
#pragma once

#include "shohin/model/json.h"
#include "shohin/model/task.h"

namespace shohin {

Json write_cut(const Cut&);
Cut read_cut(const Json&);

Json write_suppression(const Suppression&);
Suppression read_suppression(const Json&);

/// By the name of a way of resizing. Throws a VersionError if that is unknown.
bool is_letterbox(std::string_view resize);

}  // namespace shohin
