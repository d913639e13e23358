// What quantising says in its run's report.
#pragma once

#include "shohin/nas/before_and_after.h"
#include "shohin/nas/quantize/quantize.h"
#include "shohin/report/html.h"

namespace shohin {

Html quantization_sections(const BeforeAndAfter&, const Quantized&);

}  // namespace shohin
