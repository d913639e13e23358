// A folder of images beside a folder for each dense task, with files of the same names. Splits are above or below them.
#include <algorithm>
#include <map>

#include "shohin/datasets/image_file.h"
#include "shohin/datasets/readers/dense_tasks.h"
#include "shohin/datasets/readers/readers.h"
#include "shohin/datasets/tables/text.h"

namespace shohin {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kImageFolders = "images image imgs img jpegimages rgb";

/// What an image and its labels have in common: "train/a" for train/A.jpg.png and for train/a_mask.png.
std::string key_of(const fs::path& file, const fs::path& folder, bool without_last_word = false) {
  std::string key = lower_case(file.lexically_relative(folder).native());
  while (has_image_extension(key)) key.erase(key.rfind('.'));
  const std::size_t word = key.find_last_of("_-");
  if (without_last_word && word != std::string::npos && key.find_first_of("0123456789/", word) == std::string::npos)
    key.erase(word);
  return key;
}

/// The 11 classes that are usually made of CamVid's 32. Its frames are named after these videos.
std::vector<std::string> camvid_classes(const fs::path& image) {
  const std::string name = image.filename();
  if (!is_among(name.substr(0, name.find('_')), "0001tp 0006r0 0016e5 seq05vd")) return {};
  return {"sky",  "building", "pole", "road",       "pavement", "tree",
          "sign", "fence",    "car",  "pedestrian", "cyclist",  "void"};
}

class MaskReader {
 public:
  MaskReader(const Folder& root, const Wanted& wanted) : root_(root), wanted_(wanted) {}

  /// `holder` may have a folder of images and folders of labels.
  void add(const Folder& holder) {
    const auto images = holder.folder(kImageFolders);
    if (!images || (holder.folders.size() < 2 && &holder == &root_)) return;
    std::multimap<std::string, std::size_t> rows;
    for (const fs::path& file : images_below(*images)) {
      rows.emplace(key_of(file, *images), rows_.size());
      rows_.push_back({file, split_along(file.parent_path(), root_.path)});
    }
    for (const fs::path& folder : holder.folders) {
      if (folder != *images) add_labels(folder, rows);
    }
  }

  std::optional<Dataset> finish() {
    if (tasks_.empty()) return std::nullopt;
    if (auto listed = read_csv_with_maps(root_, wanted_)) return listed;
    Dataset dataset{.format = "image and mask folders"};
    dataset.is_split = std::ranges::any_of(rows_, [](const Row& row) { return row.split.has_value(); });
    std::ranges::sort(
        rows_, {}, [](const Row& row) { return std::pair(row.split.value_or(kTrain), std::string_view(row.image)); });
    for (Row& row : rows_) {
      row.labels.resize(tasks_.size());
      dataset.splits[row.split.value_or(kTrain)].push_back(
          {.file = row.image, .stratum = std::ranges::count(row.labels, "")});
      for (std::size_t t = 0; t < tasks_.size(); ++t) tasks_[t].paths.push_back(std::move(row.labels[t]));
    }
    std::vector<std::string> classes = listed_classes(root_, problems_);
    if (classes.empty()) {
      classes = camvid_classes(rows_[0].image);
      dataset.may_flip = !classes.empty();
    }
    for (const fs::path& table : root_.files_near("csv tsv"))
      problems_.note({table}, "not used: to learn its labels too, give it a column that names the masks or maps");
    for (DenseFiles& task : tasks_) task.classes = task.name == "mask" ? classes : task.classes;
    dataset.problems = std::move(problems_);
    add_dense_tasks(dataset, std::move(tasks_), wanted_);
    return dataset;
  }

 private:
  struct Row {
    std::string image;
    std::optional<Split> split;
    std::vector<std::string> labels;  // For each task.
  };

  void add_labels(const fs::path& folder, const std::multimap<std::string, std::size_t>& rows) {
    std::string name = folder.filename();
    const Paths files = images_below(folder);
    const auto rows_of = [&](const fs::path& file) {
      const std::string key = key_of(file, folder);
      return rows.equal_range(rows.contains(key) ? key : key_of(file, folder, true));
    };
    const auto is_orphan = [&](const fs::path& file) { return rows_of(file).first == rows_of(file).second; };
    const std::optional<Task::Kind> kind = dense_kind_named(name);
    if (std::ranges::all_of(files, is_orphan) || !(kind || wanted_.find(name)))
      return note_left_out(files, "not named like the images, or in a folder that --tasks does not name", problems_);

    if (is_plain_mask_name(name) && !wanted_.find(name)) name = "mask";
    const std::size_t task = std::ranges::find(tasks_, name, &DenseFiles::name) - tasks_.begin();
    if (task == tasks_.size()) tasks_.push_back({name, kind.value_or(Task::Kind::dense_regression)});
    Paths orphans;
    for (const fs::path& file : files) {
      const auto [first, last] = rows_of(file);
      if (first == last) {
        orphans.push_back(file);
        continue;
      }
      Row& row = rows_[first->second];
      row.labels.resize(tasks_.size());
      if (std::next(first) != last) problems_.error({file}, "two images have its name, such as {}", row.image);
      if (!row.labels[task].empty()) problems_.error({file}, "{} labels the same image", row.labels[task]);
      row.labels[task] = file;
    }
    note_left_out(orphans, "labels of no image", problems_);
  }

  const Folder& root_;
  const Wanted& wanted_;
  std::vector<Row> rows_;
  std::vector<DenseFiles> tasks_;
  Problems problems_;
};

}  // namespace

std::optional<Dataset> read_mask_folders(const Folder& root, const Wanted& wanted) {
  MaskReader reader(root, wanted);
  reader.add(root);
  for (const fs::path& folder : root.folders) {
    if (split_named(folder.filename().native())) reader.add(Folder(folder));
  }
  return reader.finish();
}

}  // namespace shohin
