// Images as the bytes of a file.
#pragma once

#include "shohin/model/file.h"
#include "shohin/model/image.h"

namespace shohin {

Bytes encode_png(const Image&);
Bytes encode_jpeg(const Image&);

}  // namespace shohin
