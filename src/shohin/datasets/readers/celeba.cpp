// CelebA: a list of 40 attributes that are 1 or -1 for each face, and lists of their splits and identities.
#include <algorithm>

#include "shohin/datasets/image_file.h"
#include "shohin/datasets/image_finder.h"
#include "shohin/datasets/readers/readers.h"
#include "shohin/datasets/tables/label_sheet.h"
#include "shohin/datasets/tables/table.h"
#include "shohin/datasets/tables/text.h"

namespace shohin {
namespace {

namespace fs = std::filesystem;
using enum Task::Kind;

/// One of CelebA's lists: as text in the original, or as CSV.
class CelebaList {
 public:
  using Values = std::unordered_map<std::string_view, std::string_view>;

  static std::optional<CelebaList> find(const Paths& files, std::string_view name, Problems& problems) {
    for (const fs::path& file : files) {
      if (lower_case(file.stem().native()) != name) continue;
      return CelebaList((has_extension(file.native(), "csv") ? Table::read_csv : Table::read_words)(file, problems),
                        file);
    }
    return std::nullopt;
  }

  const Table& table() const { return table_; }
  Index first_row() const { return first_row_; }
  std::string_view image(Index row) const { return table_.cell(row, images_); }
  /// Counts the cells that are not the image's.
  std::string_view value(Index row, Index i) const { return table_.cell(row, i + Index{i >= images_}); }

  /// From the last row above the images that has any. The text has no title over the images themselves.
  std::vector<std::string_view> titles() const {
    std::vector<std::string_view> titles;
    for (Index row = first_row_ - 1; row >= 0 && std::ranges::all_of(titles, &std::string_view::empty); --row) {
      titles.clear();
      for (Index i = 0; i + 1 < table_.width(first_row_); ++i)
        titles.push_back(table_.separator() == ' ' ? table_.cell(row, i) : image(row).empty() ? "" : value(row, i));
    }
    return titles;
  }

  Values first_values() const {
    Values values;
    for (Index row = first_row_; row < table_.rows(); ++row) values[image(row)] = value(row, 0);
    return values;
  }

 private:
  CelebaList(Table table, const fs::path& file) : table_(std::move(table)) {
    for (; first_row_ < table_.rows(); ++first_row_) {
      for (images_ = 0; images_ < table_.width(first_row_); ++images_) {
        if (has_image_extension(image(first_row_))) return;
      }
    }
    throw InputError("{}: it has no row for an image", file.string());
  }

  Table table_;
  Index first_row_ = 0, images_ = 0;
};

void set_attributes(const CelebaList& list, Index line, std::span<Column*> columns, Index row, Problems& problems) {
  for (Index i = 0; i < std::ssize(columns); ++i) {
    const std::string_view cell = list.value(line, i);
    if (!columns[i] || (cell.empty() && list.table().separator() != ' ')) continue;
    if (const std::optional<double> number = to_number(cell); number == 1 || number == 0 || number == -1) {
      columns[i]->set(row, number == 1 ? "yes" : "no");
    } else {
      problems.error(list.table().place(line), "its {} is '{}', not 1 or -1", columns[i]->name, cell);
    }
  }
}

}  // namespace

std::optional<Dataset> read_celeba(const Folder& root, const Wanted& wanted) {
  const Paths files = root.files_near("txt csv", "anno eval");
  LabelSheet sheet;
  const auto list = CelebaList::find(files, "list_attr_celeba", sheet.problems);
  if (!list) return std::nullopt;
  const auto partition = CelebaList::find(files, "list_eval_partition", sheet.problems);
  const auto people = CelebaList::find(files, "identity_celeba", sheet.problems);
  auto splits = partition ? partition->first_values() : CelebaList::Values{};
  auto identities = people ? people->first_values() : CelebaList::Values{};
  std::vector<Column*> columns;
  for (const std::string_view title : list->titles())
    columns.push_back(title.empty() ? nullptr : &sheet.column(title, classification));
  Column* identity = people ? &sheet.column("identity", classification) : nullptr;
  if (identity) identity->why_ignored = "it is for --group";

  const Folder pictures(root.folder("img").value_or(root.path));
  ImageFinder finder(pictures.folder("img_align_celeba").value_or(root.path));
  for (Index line = list->first_row(); line < list->table().rows(); ++line) {
    const Place place = list->table().place(line);
    const std::string_view name = list->image(line);
    const std::string image = finder.take(name, place, {}, sheet.problems);
    if (image.empty()) continue;
    const std::optional<Index> split = to_index(splits[name]);
    if (partition && (!split || split > kTest)) {
      sheet.problems.error(place, "list_eval_partition gives '{}' no split of 0, 1 or 2", name);
      continue;
    }
    const Index row = sheet.add_row(image, place, split ? std::optional(static_cast<Split>(*split)) : std::nullopt);
    if (identity) identity->set(row, identities[name]);
    set_attributes(*list, line, columns, row, sheet.problems);
  }
  finder.note_the_rest(sheet.problems);
  Dataset dataset = std::move(sheet).into_dataset("CelebA", root.path, wanted);
  dataset.may_flip = true;
  return dataset;
}

}  // namespace shohin
