#include <map>
#include <set>

#include "data_folder.h"
#include "shohin/datasets/check/inspection.h"

namespace shohin::test {
namespace {

std::map<std::string, Split> splits_by_file(const Dataset& data) {
  std::map<std::string, Split> splits;
  for (const Split split : {kTrain, kVal, kTest}) {
    for (const Sample& sample : data.splits[split]) splits[sample.file] = split;
  }
  return splits;
}

struct Clinic : DataFolder {
  /// Sorted by class, with 4 in 100 sick and five images a patient.
  std::string write_rows(int count) const {
    std::string text = "image,state,weight,patient\n";
    for (int i = 0; i < count; ++i) {
      write_images({fmt::format("{}.png", i)});
      text += fmt::format("{}.png,{},{}.5,p{}\n", i, i < 10 ? "sick" : "well", i, i / 5);
    }
    return write("labels.csv", text);
  }
};

TEST_CASE_FIXTURE(Clinic, "a cut keeps a rare class's share, whichever tasks are chosen") {
  const std::string table = write_rows(250);
  const Dataset data = open_dataset(table);
  CHECK(counts(data) == Shape{175, 25, 50});
  for (const auto& [split, sick] : {std::pair{kTrain, 7}, {kVal, 1}, {kTest, 2}})
    CHECK(std::ranges::count(data.splits[split], 0, [](const Sample& s) { return s.labels[0]; }) == sick);
  CHECK(splits_by_file(open_dataset(table, {.tasks = "weight"})) == splits_by_file(data));
}

TEST_CASE_FIXTURE(Clinic, "rows of a group stay together, and rows added later move none") {
  for (const std::string group : {"", "patient"}) {
    const Dataset before = open_dataset(write_rows(100), {{.group = group}, "state"});
    CHECK(before.cut.pins.size() < 25);
    const std::string grown = write_rows(203);
    for (const Dataset& after : {open_dataset(grown, before.tasks, before.cut, 1), open_dataset(grown, {before.cut})}) {
      CHECK(std::ranges::includes(splits_by_file(after), splits_by_file(before)));
      CHECK(after.splits[kTest].size() > before.splits[kTest].size());
      std::set<std::pair<std::string, Split>> places;
      for (const Split split : {kTrain, kVal, kTest}) {
        for (const Sample& sample : after.splits[split]) places.emplace(sample.group, split);
      }
      CHECK(places.size() == (group.empty() ? 3 : 41));
    }
  }
  check_refused([&] { open_dataset(path(), {{.group = "ward"}}); }, "no column 'ward'");
  check_problem(open_dataset("builtin:digits", {.cut = {.group = "ward"}, .group_is_inherited = true}), "note",
                "no column 'ward', by which the model's own data was cut");
  check_refused([] { open_dataset("builtin:digits", {{.group = "ward"}}); }, "--group needs a table");
}

TEST_CASE_FIXTURE(DataFolder, "augmented copies of one photo stay together") {
  for (int i = 0; i < 60; ++i) write_images({fmt::format("{}/p{}_jpg.rf.{}.jpg", i < 30 ? "cat" : "dog", i / 3, i)});
  const Dataset data = open_dataset(path());
  CHECK(counts(data) == Shape{42, 6, 12});
  std::set<std::pair<std::string, Split>> places;
  for (const auto& [file, split] : splits_by_file(data)) places.emplace(file.substr(0, file.find(".rf.")), split);
  CHECK(places.size() == 20);
}

/// Smooth, as photos are.
Image waves(Index side, double phase, bool mirror = false) {
  Image image{{side, side}, 1};
  for (Index i = 0; i < side * side; ++i) {
    const double x = (static_cast<double>(i % side) + 0.5) / static_cast<double>(side);
    const double y = (static_cast<double>(i / side) + 0.5) / static_cast<double>(side);  // NOLINT(*integer-division)
    image.pixels.push_back(std::lround(128 + 100 * std::sin(phase + 7 * (mirror ? 1 - x : x) * y + 3 * y)));
  }
  return image;
}

TEST_CASE_FIXTURE(DataFolder, "an inspection finds leaks, twins, damaged files and missing classes, and only those") {
  for (int i = 0; i < 4; ++i) write(fmt::format("train/cat/{}.png", i), png_of(waves(64, i)));
  write("train/dog/twin.png", png_of(waves(64, 3)));
  write("test/cat/same.png", png_of(waves(64, 0)));
  write("test/cat/smaller.jpg", jpeg_of(waves(48, 1)));
  write("test/cat/mirrored.png", png_of(waves(64, 2, true)));
  write("test/cat/other.png", png_of(waves(64, 0.3)));
  write("test/cat/cut.jpg", jpeg_of(waves(64, 5)).substr(0, 700));
  write_images({"train/cat/p_jpg.rf.1.jpg", "test/cat/p_jpg.rf.2.jpg"});
  Dataset data = read();
  const std::vector<Balance> balances = inspect(data, 2);
  CHECK(balances[0][kTrain].classes == std::vector<Index>{5, 1});
  const auto in_train = [&](const char* name) { return (*this / "train/cat" / name).string() + " in train"; };
  check_problem(data, "note", "same.png: leak: it is in test, and is identical to " + in_train("0.png"));
  check_problem(data, "note", "smaller.jpg: leak: it is in test, and looks the same as " + in_train("1.png"));
  check_problem(data, "note", "mirrored.png: leak: it is in test, and looks the same as " + in_train("2.png"));
  check_problem(data, "note", "rf.2.jpg: leak: it is in test, and is a copy of the same photo as");
  check_problem(data, "note", "3.png, but labelled differently");
  check_problem(data, "note", "4 images have an identical twin");
  check_problem(data, "note", "test lacks 1 class(es) of 'class': dog");
  check_problem(data, "error", "cut.jpg: it is not a whole JPEG");
  CHECK(data.problems.all().size() == 8);
}

TEST_CASE_FIXTURE(DataFolder, "an inspection counts pixels, and notices labels that are for a turned image") {
  write_images({"images/a.png"});
  write("masks/a.png", png_of({{2, 4}, 1, {0, 0, 0, 1, 1, 255, 0, 0}}));
  Dataset data = read();
  const auto rows = balance_rows(data.tasks[0], inspect(data, 1)[0]);
  Names train;
  for (const auto& row : rows) train.push_back(row[1]);
  CHECK(train == Names{"train", "5", "2", "7", "1", "71.4%"});
  check_problem(data, "note", "a.png: the upright image is 20x10, but its labels are for 2x4");
}

TEST_CASE("many classes of a few images each still fill val and test, and every class is trained on") {
  for (const int each : {2, 4, 5}) {
    const DataFolder folder;
    for (int i = 0; i < 200; ++i) folder.write_images({fmt::format("class{}/{}.png", i / each, i)});
    const Dataset data = open_dataset(folder.path(), DataOptions{});
    CHECK(std::abs(counts(data)[kVal] - 20) <= 2);
    CHECK(std::abs(counts(data)[kTest] - 40) <= 2);
    std::set<float> trained;
    for (const Sample& sample : data.splits[kTrain]) trained.insert(sample.labels[0]);
    CHECK(std::ssize(trained) == 200 / each);
  }
}

}  // namespace
}  // namespace shohin::test
