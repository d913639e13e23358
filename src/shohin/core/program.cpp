#include "shohin/core/program.h"

namespace shohin {

void collect_reads(const Term& term, std::vector<ValueId>& values) {
  for (const ValueId v : {term.data, term.scale, term.shift}) {
    if (v != kNoValue) values.push_back(v);
  }
}

void collect_reads(const std::vector<Link>& links, std::vector<ValueId>& values) {
  for (const Link& link : links) collect_reads(link.operand, values);
}

void collect_reads(const Chain& chain, std::vector<ValueId>& values) {
  collect_reads(chain.head, values);
  collect_reads(chain.links, values);
}

std::vector<ValueId> Step::reads() const {
  std::vector<ValueId> values;
  for (const Chain& chain : inputs) collect_reads(chain, values);
  collect_reads(epilogue, values);
  return values;
}

std::vector<ValueId> Step::writes() const {
  std::vector<ValueId> values = outputs;
  for (const Link& link : epilogue) values.insert(values.end(), link.results.begin(), link.results.end());
  return values;
}

}  // namespace shohin
