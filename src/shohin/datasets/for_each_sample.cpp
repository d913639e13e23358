#include "shohin/datasets/for_each_sample.h"

#include <map>

namespace shohin {

Problems problems_of_each(Index count, int threads, const std::function<void(Index, Problems&)>& visit) {
  std::map<Index, Problems> found;
  std::exception_ptr fault;
#pragma omp parallel for schedule(guided) num_threads(threads)
  for (Index i = 0; i < count; ++i) {
    Problems own;
    try {
      visit(i, own);
    } catch (const InputError& error) {
      own.caught(error);
    } catch (...) {
#pragma omp critical
      fault = std::current_exception();
    }
    if (own.all().empty()) continue;
#pragma omp critical
    found[i] = std::move(own);
  }
  if (fault) std::rethrow_exception(fault);
  Problems all;
  for (auto& [index, own] : found) all.append(std::move(own));
  return all;
}

void for_each_sample(Index count, int threads, const std::function<void(Index)>& visit) {
  problems_of_each(count, threads, [&](Index i, Problems&) { visit(i); }).throw_errors();
}

}  // namespace shohin
