#include "shohin/nas/quantize/report.h"

#include "shohin/report/page.h"

namespace shohin {

Html quantization_sections(const BeforeAndAfter& comparison, const Quantized& result) {
  TableRows layers{{"layer", "precision"}};
  for (const auto& [name, precision] : result.layers)
    layers.push_back({name, kPrecisionNames.at(static_cast<std::size_t>(precision))});
  return section("Before and after", "", table(cells_of(comparison.rows()))) += section("Layers", "", table(layers, 2));
}

}  // namespace shohin
