#include "shohin/nn/genotype.h"

#include <algorithm>
#include <cctype>
#include <string>

namespace shohin {
namespace {

using enum CellEdge::Kind;

constexpr CellEdge id(Index source) { return {skip, source}; }
constexpr CellEdge mx(Index source) { return {max_pool, source}; }
constexpr CellEdge av(Index source) { return {average_pool, source}; }
constexpr CellEdge s3(Index source) { return {separable, source}; }
constexpr CellEdge s5(Index source) { return {separable, source, 5}; }
constexpr CellEdge s7(Index source) { return {separable, source, 7}; }
constexpr CellEdge d3(Index source) { return {dilated, source}; }
constexpr CellEdge d5(Index source) { return {dilated, source, 5}; }
constexpr CellEdge c7(Index source) { return {row_then_column, source, 7}; }

/// "PC_DARTS" and "pc-darts" are one name.
std::string letters_and_digits(std::string_view name) {
  std::string plain;
  for (const unsigned char c : name) {
    if (c != '-' && c != '_') plain += static_cast<char>(std::tolower(c));
  }
  return plain;
}

}  // namespace

std::optional<Genotype> built_in_genotype(std::string_view name) {
  const auto is = [plain = letters_and_digits(name)](std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, plain) > 0;
  };
  const std::vector<Index> all{2, 3, 4, 5};
  // clang-format off
  // Xie et al., 2019, under three constraints on resources.
  if (is({"mild", "snasmild", "snas"})) {
    return Genotype{{{{s3(0), s3(1)}, {id(0), d3(1)}, {id(0), id(1)}, {id(0), s3(1)}}, all},
                    {{{mx(0), mx(1)}, {mx(1), id(2)}, {mx(1), id(2)}, {mx(0), d5(2)}}, all}, true};
  }
  if (is({"moderate", "snasmoderate"})) {
    return Genotype{{{{d5(0), id(1)}, {s3(0), id(1)}, {id(0), id(1)}, {s3(0), d5(1)}}, all},
                    {{{mx(0), mx(1)}, {s5(0), d5(1)}, {s5(0), s5(1)}, {s5(0), s5(1)}}, all}, true};
  }
  if (is({"aggressive", "snasaggressive"})) {
    return Genotype{{{{s5(0), id(1)}, {id(0), id(1)}, {d5(1), id(0)}, {id(0), d5(1)}}, all},
                    {{{s5(0)}, {s5(0)}, {}, {}}, all}, true};
  }
  if (is({"darts", "dartsv2"})) {  // Liu et al., 2019.
    return Genotype{{{{s3(0), s3(1)}, {s3(0), s3(1)}, {s3(1), id(0)}, {id(0), d3(2)}}, all},
                    {{{mx(0), mx(1)}, {id(2), mx(1)}, {mx(0), id(2)}, {id(2), mx(1)}}, all}};
  }
  if (is({"pcdarts"})) {  // Xu et al., 2020.
    return Genotype{{{{s3(1), id(0)}, {s3(0), d3(1)}, {s5(0), s3(1)}, {av(0), d3(1)}}, all},
                    {{{s5(1), mx(0)}, {s5(1), s5(2)}, {s3(0), s3(3)}, {s3(1), s3(2)}}, all}};
  }
  if (is({"nasnet", "nasneta"})) {  // Zoph et al., 2018.
    return Genotype{{{{s5(1), s3(0)}, {s5(0), s3(0)}, {av(1), id(0)}, {av(0), av(0)}, {s3(1), id(1)}}, {2, 3, 4, 5, 6}},
                    {{{s5(1), s7(0)}, {mx(1), s7(0)}, {av(1), s5(0)}, {id(3), av(2)}, {s3(2), mx(1)}}, {4, 5, 6}}};
  }
  if (is({"amoebanet", "amoebaneta"})) {  // Real et al., 2019.
    return Genotype{{{{av(0), mx(1)}, {s3(0), s5(2)}, {s3(0), av(3)}, {s3(1), id(1)}, {id(0), av(1)}}, {4, 5, 6}},
                    {{{av(0), s3(1)}, {mx(0), s7(2)}, {s7(0), av(1)}, {mx(0), mx(1)}, {c7(0), s3(5)}}, {3, 4, 6}}};
  }
  // clang-format on
  return std::nullopt;
}

}  // namespace shohin
