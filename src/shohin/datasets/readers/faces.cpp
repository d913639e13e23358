// UTKFace and MTFL: sets of faces that give their classes as numbers, in the files' names or in a list.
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
using enum Task::Kind;

/// A label that files give as a number, from `first` on.
struct Attribute {
  std::string_view name;
  int first;
  std::vector<std::string_view> classes;

  /// Returns whether the code stands for a class. If it does not, the label stays unknown.
  bool set(LabelSheet& sheet, Index row, std::string_view code) const {
    Column& column = sheet.column(name, classification);
    for (int number = first; const std::string_view label : classes) {
      if (to_number(code) == number++) return column.set(row, label), true;
    }
    return false;
  }
};

bool is_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

/// age_gender_race_time, where the time starts with a date.
bool has_utkface_name(const fs::path& file) {
  const std::string name = file.filename();
  const auto fields = parts_of(name, "_.");
  return fields.size() > 4 && is_digits(fields[0]) && fields[1].size() == 1 && fields[2].size() == 1 &&
         fields[3].size() >= 8 && is_digits(fields[3]);
}

void add_utkface(const fs::path& file, std::optional<Split> split, LabelSheet& sheet) {
  static const Attribute gender{"gender", 0, {"male", "female"}};
  static const Attribute race{"race", 0, {"White", "Black", "Asian", "Indian", "other"}};
  constexpr std::size_t kAgeDigits = 3;
  const std::string name = file.filename();
  const auto fields = parts_of(name, "_");
  if (fields.size() < 3 || !is_digits(fields[0]) || fields[0].size() > kAgeDigits)
    return sheet.problems.note({file}, "left out: its name is not age_gender_race_time");
  const Index row = sheet.add_row(file, {file}, split);
  sheet.column("age", regression).set(row, fields[0]);
  // Where a field is missing, nothing tells which.
  const bool has_gender = gender.set(sheet, row, fields.size() > 3 ? fields[1] : "");
  const bool has_race = race.set(sheet, row, fields.size() > 3 ? fields[2] : "");
  if (!has_gender || !has_race) {
    sheet.problems.note({file}, "its name is not age_gender_race_time, so its {} unknown",
                        has_gender ? "race is"
                        : has_race ? "gender is"
                                   : "gender and race are");
  } else if (!has_utkface_name(file) || name.find(' ') != std::string::npos) {
    sheet.problems.note({file}, "its name is malformed after the labels, which are used");
  }
}

constexpr Index kMtflCells = 15;  // An image, x1 to x5, y1 to y5 and four attributes.
constexpr std::array kLandmarks{"left_eye", "right_eye", "nose", "left_mouth", "right_mouth"};

/// Only those that are wanted by name. The images differ in size, so a landmark is a fraction of a side.
void add_landmarks(const Table& list, Index line, const std::string& image, Index row, const Wanted& wanted,
                   LabelSheet& sheet) {
  std::optional<ImageSize> size;
  for (std::size_t i = 0; i < 2 * kLandmarks.size(); ++i) {
    const bool is_x = i < kLandmarks.size();
    const std::string name = fmt::format("{}_{}", kLandmarks[i % kLandmarks.size()], is_x ? 'x' : 'y');
    if (!wanted.find(name)) continue;
    Column& column = sheet.column(name, regression);
    if (!size) size = read_image(image).size;
    const std::string_view cell = list.cell(line, static_cast<Index>(1 + i));
    const std::optional<double> pixels = to_number(cell);
    if (!pixels) sheet.problems.error(list.place(line), "'{}' is not a number", cell);
    if (pixels) column.set(row, fmt::format("{:f}", *pixels / static_cast<double>(is_x ? size->width : size->height)));
  }
}

void add_mtfl(const Table& list, Split split, ImageFinder& finder, const Wanted& wanted, LabelSheet& sheet) {
  static const Attribute attributes[] = {{"gender", 1, {"male", "female"}},
                                         {"smile", 1, {"yes", "no"}},
                                         {"glasses", 1, {"yes", "no"}},
                                         {"pose", 1, {"left profile", "left", "frontal", "right", "right profile"}}};
  for (Index line = 0; line < list.rows(); ++line) {
    const Place place = list.place(line);
    if (list.width(line) != kMtflCells) {
      sheet.problems.error(place, "it has {} fields, not an image, 10 coordinates and 4 attributes", list.width(line));
      continue;
    }
    const std::string image = finder.take(list.cell(line, 0), place, split, sheet.problems);
    if (image.empty()) continue;
    const Index row = sheet.add_row(image, place, split);
    for (Index cell = kMtflCells - std::ssize(attributes); const Attribute& attribute : attributes) {
      if (const std::string_view code = list.cell(line, cell++); !attribute.set(sheet, row, code))
        sheet.problems.error(place, "the {} '{}' is not from 1 to {}", attribute.name, code, attribute.classes.size());
    }
    add_landmarks(list, line, image, row, wanted, sheet);
  }
}

}  // namespace

std::optional<Dataset> read_utkface(const Folder& root, const Wanted& wanted) {
  // Folders with other names are classes that somebody has sorted the faces into.
  const Paths files = root.files_near("jpg jpeg png", "utkface part");
  if (2 * std::ranges::count_if(files, has_utkface_name) <= std::ssize(files)) return std::nullopt;
  const auto split_of = [&](const fs::path& file) { return split_along(file.parent_path(), root.path); };
  const bool is_split = std::ranges::any_of(files, [&](const fs::path& file) { return split_of(file).has_value(); });
  LabelSheet sheet;
  for (const fs::path& file : files)
    add_utkface(file, is_split ? std::optional(split_of(file).value_or(kTrain)) : std::nullopt, sheet);
  const std::set<fs::path> read(files.begin(), files.end());
  Paths others = images_below(root.path);
  std::erase_if(others, [&](const fs::path& file) { return read.contains(file); });
  note_left_out(others, "in other folders or formats", sheet.problems);
  Dataset dataset = std::move(sheet).into_dataset("UTKFace", root.path, wanted);
  dataset.may_flip = true;
  return dataset;
}

std::optional<Dataset> read_mtfl(const Folder& root, const Wanted& wanted) {
  const auto training = root.file("training.txt");
  if (!training) return std::nullopt;
  LabelSheet sheet;
  const Table list = Table::read_words(*training, sheet.problems);
  if (list.rows() == 0 || list.width(list.rows() / 2) != kMtflCells) return std::nullopt;
  ImageFinder finder(root.path);
  add_mtfl(list, kTrain, finder, wanted, sheet);
  if (const auto testing = root.file("testing.txt"))
    add_mtfl(Table::read_words(*testing, sheet.problems), kTest, finder, wanted, sheet);
  finder.note_the_rest(sheet.problems);
  return std::move(sheet).into_dataset("MTFL", root.path, wanted);
}

}  // namespace shohin
