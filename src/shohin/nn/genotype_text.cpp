// Reads a genotype from the Python that DARTS and its descendants print.
#include <algorithm>
#include <cctype>
#include <charconv>
#include <map>
#include <string>

#include "shohin/core/error.h"
#include "shohin/nn/genotype.h"

namespace shohin {
namespace {

constexpr std::string_view kOpening = "Genotype(";
constexpr std::size_t kMostWords = 2000;

using Words = std::vector<std::string>;
using Fields = std::map<std::string, Words>;

bool is_in_word(unsigned char c) { return std::isalnum(c) != 0 || c == '_'; }

/// What follows each `key=`, up to the bracket that closes the opening. Quotes, commas and comments mean nothing.
Fields fields_of(std::string_view text) {
  Fields fields;
  Words* field = &fields[""];
  for (std::size_t i = 0, depth = 1, words = 0; i < text.size() && words < kMostWords; ++i) {
    const char c = text[i];
    if (c == '(' || c == '[') ++depth;
    if ((c == ')' || c == ']') && --depth == 0) return fields;
    if (c == '#') i = std::min(text.find('\n', i), text.size());
    if (c == '=' && !field->empty()) {
      Words* const next = &fields[field->back()];
      field->pop_back();
      field = next;
    }
    if (!is_in_word(c) && c != '-') continue;
    std::string& word = field->emplace_back();
    const std::size_t end = std::find_if_not(text.begin() + i + 1, text.end(), is_in_word) - text.begin();
    for (const unsigned char letter : text.substr(i, end - i)) word += static_cast<char>(std::tolower(letter));
    i = end - 1;
    ++words;
  }
  throw InputError("its Genotype( is not closed within {} words", kMostWords);
}

Index state_in(const std::string& word, Index first, Index end, std::string_view field) {
  Index state = -1;
  if (std::from_chars(word.data(), word.data() + word.size(), state).ptr != word.data() + word.size() ||
      state < first || state >= end) {
    throw InputError("{} has '{}' where a number from {} to {} belongs", field, word, first, end - 1);
  }
  return state;
}

CellEdge edge_named(const std::string& name, Index source) {
  using enum CellEdge::Kind;
  if (name == "skip_connect") return {skip, source};
  for (const Index k : {3, 5, 7}) {
    if (name == fmt::format("conv_{0}x1_1x{0}", k)) return {row_then_column, source, k};
    for (const auto& [stem, kind] : {std::pair{"sep_conv", separable},
                                     {"dil_conv", dilated},
                                     {"max_pool", max_pool},
                                     {"avg_pool", average_pool}}) {
      if (name == fmt::format("{0}_{1}x{1}", stem, k)) return {kind, source, k};
    }
  }
  throw InputError(
      "there is no op '{}'; there are none, skip_connect, conv_7x1_1x7, and sep_conv, dil_conv, max_pool and avg_pool "
      "with _3x3, _5x5 or _7x7",
      name);
}

/// SNAS lists every edge, so that the sources run 0 1, 0 1 2, 0 1 2 3. DARTS lists two for each node.
bool lists_every_edge(const Words& pairs) {
  std::size_t source = 0;
  for (std::size_t i = 1, states = 2; i < pairs.size(); i += 2) {
    if (pairs[i] != std::to_string(source)) return false;
    if (++source == states) source = 0, ++states;
  }
  return source == 0;
}

Cell cell_of(Fields& fields, const std::string& name) {
  const std::string concat = name + "_concat";
  const Words& pairs = fields[name];
  const Words& outputs = fields[concat];
  if (pairs.empty() || outputs.empty()) throw InputError("its genotype needs {}=[...] and {}=[...]", name, concat);
  const bool every = pairs.size() % 2 == 0 && lists_every_edge(pairs);
  if (!every && pairs.size() % 4 != 0) throw InputError("{} needs two pairs of (op, source) for each node", name);
  Cell cell;
  for (auto word = pairs.begin(); word != pairs.end();) {
    const Index states = 2 + std::ssize(cell.nodes);
    std::vector<CellEdge>& edges = cell.nodes.emplace_back();
    for (Index i = 0; i < (every ? states : 2); ++i, word += 2) {
      const Index source = state_in(word[1], 0, states, name);
      if (word[0] != "none") edges.push_back(edge_named(word[0], source));
    }
  }
  const Index states = 2 + std::ssize(cell.nodes);
  if (outputs.size() == 3 && outputs[0] == "range") {
    const Index first = state_in(outputs[1], 2, states, concat);
    for (Index i = first; i < state_in(outputs[2], first + 1, states + 1, concat); ++i) cell.outputs.push_back(i);
  } else {
    for (const std::string& word : outputs) cell.outputs.push_back(state_in(word, 2, states, concat));
  }
  return cell;
}

/// The NAME of `NAME = ` at the end of `text`.
std::string_view assigned_name(std::string_view text) {
  text = text.substr(0, text.find_last_not_of("= \t") + 1);
  const auto start = std::find_if_not(text.rbegin(), text.rend(), is_in_word);
  return text.substr(text.rend() - start);
}

}  // namespace

Genotype parse_genotype(std::string_view text) {
  const std::size_t first = text.find(kOpening);
  const std::size_t last = text.rfind(kOpening);
  if (last == std::string_view::npos) throw InputError("it has no Genotype(normal=[...], ...)");
  // A log gives each the same name, or none. A genotypes.py gives each its own.
  const auto name_before = [&](std::size_t at) {
    const std::size_t end = text.substr(0, at).find_last_not_of(" \t");
    return end != std::string_view::npos && text[end] == '=' ? assigned_name(text.substr(0, at)) : "";
  };
  if (name_before(first) != name_before(last)) {
    throw InputError("it has several genotypes, from '{}' to '{}'; put the one that you mean in a file of its own",
                     name_before(first), name_before(last));
  }
  Fields fields = fields_of(text.substr(last + kOpening.size()));
  Genotype genotype{cell_of(fields, "normal"), cell_of(fields, "reduce"), fields["pool_norm"] == Words{"true"}};
  for (const char* known : {"", "normal", "normal_concat", "reduce", "reduce_concat", "pool_norm"}) fields.erase(known);
  if (!fields.empty()) throw InputError("a genotype has no field '{}'", fields.begin()->first);
  return genotype;
}

}  // namespace shohin
