// COCO's JSON: lists of images, categories and annotations, in one file for all splits or one for each.
#include <algorithm>
#include <map>
#include <sstream>

#include "shohin/datasets/image_finder.h"
#include "shohin/datasets/readers/boxes.h"
#include "shohin/datasets/readers/readers.h"
#include "shohin/datasets/tables/text.h"
#include "shohin/model/json.h"

namespace shohin {
namespace {

namespace fs = std::filesystem;

/// Ids are numbers or text, and are compared as text.
std::string id_of(const Json& id) { return id.is_string() ? id.get<std::string>() : id.dump(); }

std::string name_of(const Json& name) {
  return name.is_number() ? name.dump() : composed(trimmed(name.get<std::string>()));
}

/// The entries of a file, without the outlines that take most of its bytes.
class CocoFile {
 public:
  struct Picture {
    std::string id, name;
    ImageSize size;
    Index line;
  };
  struct Object {
    std::string image, category;
    std::array<double, 4> box;  // Left, top, width and height in pixels.
    bool crowd;
    Index line;
  };

  std::vector<Picture> images;
  std::vector<Object> objects;
  std::vector<std::pair<std::string, std::string>> categories;  // Id and name.

  CocoFile(const fs::path& path, Problems& problems) : path_(path), problems_(problems) {
    std::istringstream stream(read_text(path, problems));
    text_ = stream.view();
    const auto on_event = [&](int depth, Json::parse_event_t event, const Json& value) {
      if (depth == 2 && event == Json::parse_event_t::object_start) count_lines_to(stream.tellg());
      return keeps(depth, event, value);
    };
    try {
      std::ignore = Json::parse(stream, on_event);
    } catch (const Json::exception& error) {
      throw InputError("{}: its JSON is damaged: {}", path_, error.what());
    }
  }

 private:
  void count_lines_to(std::size_t end) {
    line_ += std::ranges::count(text_.substr(counted_, end - counted_), '\n');
    counted_ = end;
  }

  /// Takes each entry as soon as it is parsed, so that the whole is never in memory as JSON.
  bool keeps(int depth, Json::parse_event_t event, const Json& value) {
    constexpr int kDeepest = 32;
    if (depth > kDeepest) throw InputError("{}: its JSON is nested more than {} deep", path_, kDeepest);
    if (event == Json::parse_event_t::key && depth == 1) {
      list_ = value;
      return list_ == "images" || list_ == "categories" || list_ == "annotations";
    }
    if (event == Json::parse_event_t::key && depth == 3) return value != "segmentation" && value != "keypoints";
    if (event != Json::parse_event_t::object_end || depth != 2) return true;
    try {
      take(value);
    } catch (const Json::exception&) {
      problems_.error({path_, line_}, "an entry of '{}' needs {}: {:.100}", list_,
                      list_ == "images"       ? "id and file_name"
                      : list_ == "categories" ? "id and name"
                                              : "image_id, category_id and a bbox of four numbers",
                      to_text(value));
    }
    return false;
  }

  void take(const Json& entry) {
    if (list_ == "categories") categories.emplace_back(id_of(entry.at("id")), name_of(entry.at("name")));
    if (list_ == "images") {
      const auto side = [&](const char* key) { return to_index(id_of(entry.value(key, Json()))).value_or(0); };
      images.push_back({id_of(entry.at("id")), entry.at("file_name"), {side("width"), side("height")}, line_});
    }
    if (list_ == "annotations") {
      const Json crowd = entry.value("iscrowd", Json());
      objects.push_back({id_of(entry.at("image_id")), id_of(entry.at("category_id")), entry.at("bbox"),
                         crowd == 1 || crowd == true, line_});
    }
  }

  std::string path_;
  Problems& problems_;
  std::string_view text_;
  std::size_t counted_ = 0;
  Index line_ = 1;
  std::string list_;
};

class CocoReader {
 public:
  explicit CocoReader(const fs::path& root) : finder_(root) {}

  void add(const fs::path& path, std::optional<Split> split) {
    Problems& problems = dataset_.problems;
    const CocoFile file(path, problems);
    dataset_.is_split |= split.has_value();
    std::map<std::string, Index> labels;
    for (const auto& [id, name] : file.categories) {
      if (!labels.emplace(id, classes_.of(name)).second) problems.error({path}, "two categories have the id {}", id);
      dataset_.class_ids.resize(classes_.names().size(), to_index(id).value_or(-1));
    }

    Samples& samples = dataset_.splits[split.value_or(kTrain)];
    std::unordered_map<std::string, std::optional<std::size_t>> positions;  // Nothing for an image that is left out.
    for (const CocoFile::Picture& picture : file.images) {
      const Place place{path, picture.line};
      const auto [position, fresh] = positions.try_emplace(picture.id);
      if (!fresh) problems.error(place, "two images have the id {}", picture.id);
      Sample sample{.file = finder_.take(picture.name, place, split, problems), .id = to_index(picture.id)};
      if (sample.file.empty() || !set_stated_size(sample, picture.size, problems)) continue;
      position->second = samples.size();
      samples.push_back(std::move(sample));
    }

    for (const CocoFile::Object& object : file.objects) {
      const Place place{path, object.line};
      const auto position = positions.find(object.image);
      if (position == positions.end()) {
        problems.note(place, "left out an annotation of the image {}, which is not listed", object.image);
      } else if (!labels.contains(object.category)) {
        problems.error(place, "an annotation has the category {}, which is not listed", object.category);
      } else if (position->second) {
        const auto [x, y, width, height] = object.box;
        Sample& sample = samples[*position->second];
        add_box_in_pixels(sample, {x, y, x + width, y + height},
                          {.label = labels[object.category], .crowd = object.crowd}, place, problems);
      }
    }
  }

  void leave_out(const fs::path& path) {
    dataset_.problems.note({path}, "left out: it is not named train, val or test");
  }

  Dataset finish() && {
    finder_.note_the_rest(dataset_.problems);
    finish_boxes(dataset_, classes_.names());
    return std::move(dataset_);
  }

 private:
  Dataset dataset_{.format = "COCO", .is_split = false};
  ImageFinder finder_;
  ClassNumbers classes_;
};

bool is_coco(const fs::path& file) {
  if (has_word(file.filename().native(), "captions keypoints panoptic stuff")) return false;
  Problems unheard;
  const std::string text = read_text(file, unheard);
  return std::ranges::all_of(std::array{R"("images")", R"("annotations")", R"("categories")"},
                             [&](const char* key) { return text.find(key) != std::string::npos; });
}

}  // namespace

std::optional<Dataset> read_coco(const Folder& root, const Wanted&) {
  Paths files = root.files_near("json", "annotations");
  std::erase_if(files, std::not_fn(is_coco));
  if (files.empty()) return std::nullopt;
  const auto split_of = [&](const fs::path& file) { return split_along(file, root.path); };
  const bool by_split = std::ranges::any_of(files, [&](const fs::path& file) { return split_of(file).has_value(); });
  if (!by_split && files.size() > 1)
    throw InputError("{} and {} both have boxes; give the one that is meant", files[0].string(), files[1].string());
  CocoReader reader(root.path);
  for (const fs::path& file : files)
    by_split && !split_of(file) ? reader.leave_out(file) : reader.add(file, split_of(file));
  return std::move(reader).finish();
}

Dataset read_coco_file(const fs::path& file, const Wanted&) {
  if (!is_coco(file))
    throw InputError("{}: COCO's file of boxes has images, annotations and categories", file.string());
  CocoReader reader(root_around(file));
  reader.add(file, split_named(file.filename().native()));
  return std::move(reader).finish();
}

}  // namespace shohin
