// Tables with a column of images and a column for each task: one for all splits, or one for each.
#include <algorithm>
#include <set>

#include "shohin/datasets/image_file.h"
#include "shohin/datasets/image_finder.h"
#include "shohin/datasets/readers/readers.h"
#include "shohin/datasets/tables/label_sheet.h"
#include "shohin/datasets/tables/table.h"
#include "shohin/datasets/tables/text.h"

namespace shohin {
namespace {

namespace fs = std::filesystem;

constexpr Index kProbedRows = 40;
constexpr Index kMostColumns = 16'384;  // As in a spreadsheet.

/// The first rows, and others from all over the table.
std::set<Index> probed_rows(const Table& table) {
  std::set<Index> rows;
  for (Index i = 0; i < std::min(kProbedRows, table.rows()); ++i) rows.insert({i, i * table.rows() / kProbedRows});
  return rows;
}

constexpr Index kForTitle = 2 * kProbedRows;  // Twice this for a title that says "image".

struct Candidate {
  std::optional<Index> column;
  Index score = 0;
};

/// The column that names the most different images. A row's number may be an image's name too, so titles count as well.
template <class NamesImage, class RulesOut>
Candidate best_column(const Table& table, NamesImage names_image, RulesOut title_rules_out) {
  const std::set<Index> rows = probed_rows(table);
  Index width = 0;
  for (const Index row : rows) width = std::max(width, std::min(table.width(row), kMostColumns));
  Candidate best;
  for (Index c = 0; c < width; ++c) {
    std::set<std::string_view> names;
    Index for_title = 0;
    for (const Index row : rows) {
      const std::string_view cell = table.cell(row, c);
      if (names_image(cell)) names.insert(cell);
      const bool is_heading = c == 0 && table.cell(row, 1).empty();  // Of the whole table.
      if (names.empty() && !is_heading && !has_image_extension(cell) && title_rules_out(cell)) break;
      if (names.empty() && has_word(cell, "path id")) for_title = kForTitle;
      if (names.empty() && has_word(cell, "image img file filename photo")) for_title = 2 * kForTitle;
    }
    const Index score = names.empty() ? 0 : for_title + std::ssize(names);
    if (score > best.score) best = {c, score};
  }
  return best;
}

/// Masks and maps are images too, so a column with a label's title is the last resort. Plain paths are tried first,
/// because they need no listing of the folders.
std::optional<Index> image_column(const Table& table, const fs::path& file, ImageFinder& finder, const Wanted& wanted) {
  const auto is_path = [&](std::string_view cell) { return !finder.at_path(cell, file).empty(); };
  const auto is_name = [&](std::string_view cell) { return !finder.matches(cell, file).empty(); };
  for (const bool any_title : {false, true}) {
    const auto rules_out = [&](std::string_view title) {
      return !any_title && (dense_kind_named(title) || wanted.find(title));
    };
    const Candidate by_path = best_column(table, is_path, rules_out);
    if (by_path.score > kForTitle) return by_path.column;
    const Candidate by_name = best_column(table, is_name, rules_out);
    if (by_name.column) return by_path.column && by_name.score <= 2 * kForTitle ? by_path.column : by_name.column;
  }
  return std::nullopt;
}

class CsvFile {
 public:
  fs::path path;
  std::optional<Split> split;  // By its name or its folder's.

  CsvFile(fs::path file, const fs::path& root, ImageFinder& finder, const Wanted& wanted)
      : path(std::move(file)), split(split_along(path, root)), table_(Table::read_csv(path, problems_)) {
    images_ = image_column(table_, path, finder, wanted);
    if (images_) find_header(finder);
  }

  bool has_images() const { return images_.has_value(); }
  bool has_labels() const { return width_ > 1; }
  bool has_maps() const {
    for (Index c = 0; c < width_; ++c) {
      if (c == images_ || !dense_kind_named(title(c))) continue;
      for (Index row = header_ + 1; row < table_.rows(); ++row) {
        if (has_image_extension(table_.cell(row, c))) return true;
      }
    }
    return false;
  }

  void add_to(LabelSheet& sheet, ImageFinder& finder) {
    sheet.problems.append(std::move(problems_));
    const std::optional<Index> splits = split_column();
    const std::vector<Column*> columns = columns_in(sheet, splits);
    for (Index row = header_ + 1; row < table_.rows(); ++row) {
      const Place place = table_.place(row);
      if (filled_width(row) > width_) {
        sheet.problems.error(place, "it has {} cells, and the header {}; put a cell that holds a '{}' in quotes",
                             filled_width(row), width_, table_.separator());
        continue;
      }
      const std::optional<Split> own_split = splits ? split_named(table_.cell(row, *splits)) : split;
      std::string image = finder.take(table_.cell(row, *images_), place, own_split, sheet.problems);
      if (image.empty()) continue;
      if (splits && !own_split) {
        sheet.problems.error(place, "the split '{}' is not train, val or test", table_.cell(row, *splits));
        continue;
      }
      if (table_.width(row) < filled_width(std::max<Index>(header_, 0)))
        sheet.problems.note(place, "it has fewer cells than the header; the last labels are taken as unknown");
      const Index added = sheet.add_row(std::move(image), place, own_split);
      for (Index c = 0; c < width_; ++c) {
        if (columns[c]) columns[c]->set(added, table_.cell(row, c));
      }
    }
  }

 private:
  Index filled_width(Index row) const {
    Index width = table_.width(row);
    while (table_.cell(row, width - 1).empty()) --width;
    return width;
  }

  /// Above the first image that is found there may be titles, and rows whose image is missing. The header is the last
  /// of the rows with the most cells that are not numbers, and do not come again below.
  void find_header(ImageFinder& finder) {
    Index most_titles = 0;
    const std::set<Index> probed = probed_rows(table_);
    for (Index row = 0; row < std::min(kProbedRows, table_.rows()); ++row) {
      const std::string_view image = table_.cell(row, *images_);
      if (has_image_extension(image) || !finder.matches(image, path).empty()) break;
      Index titles = image.find_first_of("0123456789/") == std::string_view::npos ? 0 : -1;  // That is an id.
      for (Index c = 0; c < std::min(table_.width(row), kMostColumns); ++c) {
        const std::string_view cell = table_.cell(row, c);
        titles += !cell.empty() && !to_number(cell) && std::ranges::none_of(probed, [&](Index below) {
          return below > row && table_.cell(below, c) == cell;
        });
      }
      if (titles >= std::max<Index>(most_titles, 1)) most_titles = titles, header_ = row;
    }
    width_ = table_.width(std::max<Index>(header_, 0));
    if (width_ > kMostColumns) throw InputError("{}: it has more than {} columns", path.string(), kMostColumns);
    if (header_ < 0) problems_.note({path}, "it has no header, so its columns are named by their numbers");
  }

  std::string title(Index column) const {
    const std::string_view given = header_ < 0 ? "" : table_.cell(header_, column);
    if (!given.empty()) return std::string(given);
    return header_ < 0 && width_ == 2 ? "class" : fmt::format("{} {}", header_ < 0 ? "column" : "unnamed", column + 1);
  }

  std::optional<Index> split_column() const {
    for (Index c = 0; c < width_; ++c) {
      const auto names_split = [&](Index row) { return row <= header_ || split_named(table_.cell(row, c)); };
      if (lower_case(title(c)) == "split" || (has_word(title(c), "split set subset dataset partition usage phase") &&
                                              std::ranges::all_of(probed_rows(table_), names_split))) {
        return c;
      }
    }
    return std::nullopt;
  }

  std::vector<Column*> columns_in(LabelSheet& sheet, std::optional<Index> splits) const {
    std::vector<Column*> columns(width_);
    std::set<std::string> titles;
    for (Index c = 0; c < width_; ++c) {
      if (c == images_ || c == splits) continue;
      if (!titles.insert(lower_case(title(c))).second)
        throw InputError("{}:{}: two columns are named '{}'", path.string(), table_.place(header_).line, title(c));
      columns[c] = &sheet.column(title(c));
      columns[c]->has_decimal_commas = table_.separator() == ';';
    }
    if (titles.contains("xmin") && titles.contains("ymax"))
      throw InputError("{}: it lists boxes; export them as YOLO, COCO or Pascal VOC instead", path.string());
    return columns;
  }

  Problems problems_;
  Table table_;
  std::optional<Index> images_;
  Index header_ = -1;
  Index width_ = 0;
};

Dataset join(std::vector<CsvFile>& files, const fs::path& source, ImageFinder& finder, const Wanted& wanted) {
  LabelSheet sheet;
  sheet.finder = &finder;
  const bool by_split = std::ranges::any_of(files, [](const CsvFile& f) { return f.split && f.has_labels(); });
  if (!by_split && std::ranges::count_if(files, &CsvFile::has_labels) > 1) {
    throw InputError("{} and {} both list images; give the one that is meant", files[0].path.string(),
                     files[1].path.string());
  }
  for (CsvFile& file : files) {
    if (!file.has_labels()) {
      sheet.problems.note({file.path}, "left out: it has no labels");
    } else if (by_split && !file.split) {
      sheet.problems.note({file.path}, "left out: it is not named train, val or test");
    } else {
      file.add_to(sheet, finder);
    }
  }
  sheet.split_by_folders(finder.root());
  Dataset dataset = std::move(sheet).into_dataset("CSV", source, wanted);
  finder.note_the_rest(dataset.problems);
  return dataset;
}

std::optional<Dataset> read_tables(const Folder& root, const Wanted& wanted, bool (CsvFile::*suffices)() const) {
  ImageFinder finder(root.path);
  std::vector<CsvFile> files;
  for (const fs::path& path : root.files_near("csv tsv", "annotations labels metadata")) {
    if (has_word(path.filename().native(), "submission")) continue;  // A competition's example, with made-up labels.
    if (CsvFile file(path, root.path, finder, wanted); file.has_images()) files.push_back(std::move(file));
  }
  if (std::ranges::none_of(files, suffices)) return std::nullopt;
  return join(files, root.path, finder, wanted);
}

}  // namespace

std::optional<Dataset> read_csv(const Folder& root, const Wanted& wanted) {
  return read_tables(root, wanted, &CsvFile::has_labels);
}

std::optional<Dataset> read_csv_with_maps(const Folder& root, const Wanted& wanted) {
  return read_tables(root, wanted, &CsvFile::has_maps);
}

Dataset read_csv_file(const fs::path& path, const Wanted& wanted) {
  const fs::path root = root_around(path);
  ImageFinder finder(root);
  std::vector<CsvFile> files{CsvFile(path, folder_of(path), finder, wanted)};
  if (!files[0].has_images()) {
    throw InputError(
        "{}: no column names images that are in {} or below it. Cells must be separated by commas, "
        "semicolons or tabs",
        path.string(), root.string());
  }
  if (!files[0].has_labels()) throw InputError("{}: it lists images, but has no column of labels", path.string());
  return join(files, path, finder, wanted);
}

}  // namespace shohin
