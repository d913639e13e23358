#include "shohin/datasets/for_each_sample.h"

#include <map>

#include "shohin/core/error.h"

namespace shohin {

void for_each_sample(Index count, int threads, const std::function<void(Index)>& visit) {
  std::map<Index, std::string> problems;
  std::exception_ptr fault;
#pragma omp parallel for schedule(guided) num_threads(threads)
  for (Index i = 0; i < count; ++i) {
    try {
      visit(i);
    } catch (const InputError& error) {
#pragma omp critical
      problems[i] = error.what();
    } catch (...) {
#pragma omp critical
      fault = std::current_exception();
    }
  }
  if (fault) std::rethrow_exception(fault);
  if (problems.empty()) return;
  if (problems.size() == 1) throw InputError("{}", problems.begin()->second);

  constexpr int kMostListed = 20;
  std::string list;
  for (int listed = 0; const auto& [index, problem] : problems) {
    if (listed++ < kMostListed) list += "\n  " + problem;
  }
  throw InputError("{} files cannot be used; replace or remove them:{}{}", problems.size(), list,
                   problems.size() > kMostListed ? "\n  ..." : "");
}

}  // namespace shohin
