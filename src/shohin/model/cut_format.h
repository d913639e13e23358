// A cut as JSON, in a model file and in ONNX metadata. It is a heavy header: include it from source files only.
#pragma once

#include "shohin/model/json.h"
#include "shohin/model/task.h"

namespace shohin {

Json write_cut(const Cut&);
Cut read_cut(const Json&);

}  // namespace shohin
