#include "shohin/datasets/tables/column.h"

#include <algorithm>
#include <map>
#include <set>

#include "shohin/datasets/image_file.h"
#include "shohin/datasets/readers/dense_tasks.h"
#include "shohin/datasets/sample.h"
#include "shohin/datasets/tables/text.h"

namespace shohin {
namespace {

constexpr Index kFewClasses = 20;

bool says_unknown(std::string_view cell) {
  constexpr std::array<std::string_view, 8> kWords{"", "na", "n/a", "#n/a", "nan", "null", "?", "-"};
  return cell.size() <= 4 && std::ranges::count(kWords, lower_case(cell)) > 0;
}

/// Marks for thousands must be in their right places: "1,234.5" is a number, and "1,23.5" is not.
std::optional<double> number_with(char decimal, char thousands, std::string text) {
  constexpr std::size_t kLongest = 400;
  if (text.size() > kLongest) return {};
  for (const std::string_view gap : {" ", "'", "\u00a0", "\u202f", "\u2019"}) {
    for (std::size_t at = 0; (at = text.find(gap)) != std::string::npos;) text.replace(at, gap.size(), 1, thousands);
  }
  if (constexpr std::string_view kMinus = "\u2212"; text.starts_with(kMinus)) text.replace(0, kMinus.size(), "-");
  const std::size_t end = std::min(text.find(decimal), text.size());
  const std::size_t start = text.find_first_not_of("+-");
  if (const std::size_t first = text.find(thousands); first != std::string::npos) {
    if (first > end || first == start || first > start + 3 || text[start] == '0' || (end - first) % 4 != 0) return {};
    for (std::size_t at = first; at < text.size(); ++at) {
      if ((text[at] == thousands) != (at < end && (end - at) % 4 == 0)) return {};
    }
    std::erase(text, thousands);
  }
  std::ranges::replace(text, decimal, '.');
  return to_number(text);
}

/// Such as "007".
bool is_code(std::string_view text) { return text.size() > 1 && text[0] == '0' && text[1] >= '0' && text[1] <= '9'; }

bool is_date(std::string_view text) {
  const auto parts = parts_of(text, "-/.:T ");
  const auto is_year = [](std::string_view part) { return part.size() == 4 && to_index(part); };
  const auto fits = [](std::string_view part) {
    return to_index(part) || is_among(part.substr(0, 3), "jan feb mar apr may jun jul aug sep oct nov dec");
  };
  return parts.size() >= 3 && std::ranges::all_of(std::span(parts).first(3), fits) &&
         std::ranges::any_of(parts, is_year);
}

/// Classes are numbered from 0 or 1, or are -1 and 1, with few gaps. Ages and counts spread wider.
bool may_number_classes(const std::set<double>& numbers) {
  if (!std::ranges::all_of(numbers, [](double x) { return x == std::floor(x); })) return false;
  const double least = *numbers.begin();
  const auto count = static_cast<double>(numbers.size());
  return count <= 2 || (count <= kFewClasses && std::abs(least) <= 1 && *numbers.rbegin() - least < 2 * count);
}

}  // namespace

void Column::set(Index row, std::string_view cell) {
  const auto [entry, fresh] = positions_.try_emplace(std::string(cell), values_.size());
  if (fresh) values_.push_back({entry->first, 0, row});
  ++values_[entry->second].count;
  cells_.resize(row + 1);
  cells_[row] = entry->second;
}

std::string_view Column::cell(Index row) const { return values_[row < std::ssize(cells_) ? cells_[row] : 0].text; }

bool Column::is_unknown(Index row) const { return says_unknown(cell(row)); }

Index Column::rarest_count() const {
  Index least = std::ssize(cells_);
  if (std::ssize(values_) - 1 > kFewClasses) return least;
  for (const Value& value : values_) least = says_unknown(value.text) ? least : std::min(least, value.count);
  return least;
}

Column::Numbers Column::numbers() const {
  Numbers by_point;
  Numbers by_comma;
  Index lead_of_point = 0;
  bool has_commas = false;
  for (const Value& value : values_) {
    const auto a = by_point.of_value.emplace_back(number_with('.', ',', value.text));
    const auto b = by_comma.of_value.emplace_back(number_with(',', '.', value.text));
    lead_of_point += Index{a.has_value()} - Index{b.has_value()};
    if (a && b && a != b && !by_point.ambiguous) {
      by_point.ambiguous = &value - values_.data();
      has_commas = value.text.find(',') != std::string::npos;
    }
  }
  // A mark that is the file's usual one for decimals is no riddle.
  if (lead_of_point != 0 || has_commas == has_decimal_commas) by_point.ambiguous.reset();
  return lead_of_point < 0 || (lead_of_point == 0 && has_commas && has_decimal_commas) ? by_comma : by_point;
}

bool Column::names_images() const {
  Index lead = 0;
  for (const Value& value : values_) {
    if (!says_unknown(value.text)) lead += has_image_extension(value.text) ? value.count : -value.count;
  }
  return lead > 0;
}

void Column::infer() {
  if (names_images()) {
    const std::optional<Task::Kind> named = dense_kind_named(name);
    kind = named.value_or(Task::Kind::dense_regression);
    if (!named && why_ignored.empty())
      why_ignored = "it names images, which may be for :segmentation or :dense_regression";
    return;
  }
  const Numbers parsed = numbers();
  std::set<double> numbers;
  Index filled = 0;
  Index numeric = 0;
  Index different = 0;
  for (std::size_t i = 0; i < values_.size(); ++i) {
    if (says_unknown(values_[i].text)) continue;
    filled += values_[i].count;
    ++different;
    if (!parsed.of_value[i] || is_code(values_[i].text)) continue;
    numeric += values_[i].count;
    numbers.insert(*parsed.of_value[i]);
  }
  const bool named_class = has_word(name, "class classes classid label labels category");
  const bool whole = std::ranges::all_of(numbers, [](double x) { return x == std::floor(x); });
  // A few words among numbers are slips, which `as_numbers` names.
  const bool measures = 2 * numeric > filled && !(named_class && whole) && !may_number_classes(numbers);
  kind = measures ? Task::Kind::regression : Task::Kind::classification;

  if (!why_ignored.empty()) return;
  if (name.empty() || has_word(name, "unnamed")) {
    why_ignored = "it has no name";
  } else if (!named_class && has_word(name,
                                      "id ids uuid index idx row fold note notes comment comments remark remarks "
                                      "description caption url path filename date time timestamp datetime")) {
    why_ignored = "its name is not a label's";
  } else if (different > 0 &&
             std::ranges::all_of(values_, [](const Value& v) { return says_unknown(v.text) || is_date(v.text); })) {
    why_ignored = "it holds dates";
  } else if (different < 2 && !(named_class && different == 1)) {
    why_ignored = filled == 0 ? "it is empty" : "all its cells are the same";
  } else if (2 * numeric <= filled && !named_class && different > 2 &&
             (different == filled || (different > kFewClasses && 2 * different > filled))) {
    why_ignored = "its values hardly repeat";
  }
}

LabelledRows Column::as_classes(std::span<const Place> rows, Problems& problems) const {
  // Numbers come first, in their own order. "1.0" is "1", and "Cat" is "cat", but "A" is not "a".
  using Key = std::pair<double, std::string>;
  const Numbers parsed = numbers();
  const auto key_of = [&](std::size_t i) -> Key {
    const std::string& text = values_[i].text;
    const std::optional<double> number = parsed.of_value[i];
    if (number && !is_code(text) && *number == std::floor(*number) && std::abs(*number) < 1e15)
      return {*number, fmt::format("{:.0f}", *number)};
    return {number.value_or(HUGE_VAL), text.size() > 1 ? lower_case(text) : text};
  };
  std::map<Key, std::vector<std::size_t>> classes;
  for (std::size_t i = 1; i < values_.size(); ++i) {
    const Value& value = values_[i];
    if (!says_unknown(value.text)) {
      classes[key_of(i)].push_back(i);
    } else {
      problems.note(rows[value.first_row], "'{}' in '{}' is taken as unknown, in {} row(s)", value.text, name,
                    value.count);
    }
  }

  Task task{.name = name};
  std::vector<float> labels(values_.size(), kUnknown);
  for (const auto& [key, spellings] : classes) {
    const bool is_word = key.first == HUGE_VAL;
    const Value& usual = values_[std::ranges::max(spellings, {}, [&](std::size_t i) { return values_[i].count; })];
    for (const std::size_t i : spellings) {
      labels[i] = static_cast<float>(task.classes.size());
      if (is_word && &values_[i] != &usual)
        problems.note(rows[values_[i].first_row], "'{}' in '{}' is taken as '{}'", values_[i].text, name, usual.text);
    }
    task.classes.push_back(is_word ? usual.text : key.second);
  }
  return {task, spread(labels, rows.size())};
}

LabelledRows Column::as_numbers(std::span<const Place> rows, Problems& problems) const {
  const Numbers parsed = numbers();
  if (parsed.ambiguous) {
    const Value& value = values_[*parsed.ambiguous];
    problems.error(rows[value.first_row],
                   "'{}' in '{}' may have decimals or thousands; save the column with no mark "
                   "for thousands, or with another decimal place",
                   value.text, name);
  }
  std::vector<float> labels;
  for (std::size_t i = 0; i < values_.size(); ++i) {
    labels.push_back(static_cast<float>(parsed.of_value[i].value_or(kUnknown)));
    if (parsed.of_value[i] || says_unknown(values_[i].text)) continue;
    problems.error(rows[values_[i].first_row],
                   "'{0}' in '{1}' is not a number; correct it or leave it blank, or give "
                   "--tasks {1}:classification",
                   values_[i].text, name);
  }
  return {{.name = name, .kind = Task::Kind::regression}, spread(labels, rows.size())};
}

std::vector<float> Column::spread(const std::vector<float>& of_value, std::size_t rows) const {
  std::vector<float> labels(rows, kUnknown);
  for (std::size_t row = 0; row < cells_.size(); ++row) labels[row] = of_value[cells_[row]];
  return labels;
}

}  // namespace shohin
