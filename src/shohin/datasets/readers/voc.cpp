// Pascal VOC: an XML file for each image, in Annotations/ or beside it. Folders or ImageSets/Main/ give the splits.
#include <algorithm>
#include <pugixml.hpp>

#include "shohin/datasets/image_finder.h"
#include "shohin/datasets/readers/boxes.h"
#include "shohin/datasets/readers/readers.h"
#include "shohin/datasets/tables/text.h"

namespace shohin {
namespace {

namespace fs = std::filesystem;

class Annotation {
 public:
  Annotation(const fs::path& path, Problems& problems) : path_(path), text_(read_text(path, problems)) {
    const auto result = document_.load_buffer(text_.data(), text_.size(), pugi::parse_default, pugi::encoding_utf8);
    if (!result) problems.error(place_at(result.offset), "its XML is damaged: {}", result.description());
    if (result) root_ = document_.child("annotation");
    if (result && !root_) problems.note({path}, "left out: it has no <annotation>");
  }

  bool is_valid() const { return !root_.empty(); }
  std::string_view image_name() const { return trimmed(root_.child_value("filename")); }
  ImageSize size() const {
    const auto side = [&](const char* name) { return to_index(trimmed(root_.child("size").child_value(name))); };
    return {side("width").value_or(0), side("height").value_or(0)};
  }

  void add_boxes(Sample& sample, ClassNumbers& classes, Problems& problems) {
    for (const pugi::xml_node object : root_.children("object")) {
      const Place place = place_at(object.offset_debug());
      const std::string name(trimmed(object.child_value("name")));
      const auto side = [&](const char* tag) { return to_number(trimmed(object.child("bndbox").child_value(tag))); };
      const std::array sides{side("xmin"), side("ymin"), side("xmax"), side("ymax")};
      if (name.empty() || std::ranges::count(sides, std::optional<double>()) > 0) {
        problems.error(place, "an object needs a <name>, and a <bndbox> with numbers for xmin, ymin, xmax and ymax");
        continue;
      }
      const Box box{.label = classes.of(name),
                    .difficult = is_among(trimmed(object.child_value("difficult")), "1 true")};
      add_box_in_pixels(sample, {*sides[0], *sides[1], *sides[2], *sides[3]}, box, place, problems);
    }
  }

 private:
  /// Offsets must be asked for in rising order.
  Place place_at(std::size_t offset) {
    line_ += std::ranges::count(std::string_view(text_).substr(counted_, offset - counted_), '\n');
    counted_ = offset;
    return {path_, line_};
  }

  std::string path_, text_;
  pugi::xml_document document_;
  pugi::xml_node root_;
  std::size_t counted_ = 0;
  Index line_ = 1;
};

struct Listing {
  Split split;
  Place place;
};

/// The split of each id in ImageSets/Main/. trainval.txt counts only for what train.txt and val.txt leave out.
std::map<std::string, Listing> read_image_sets(const Folder& root, Problems& problems) {
  std::map<std::string, Listing> listings;
  const auto sets = root.folder("imagesets");
  if (!sets) return listings;
  const Folder main(Folder(*sets).folder("main").value_or(*sets));
  for (const std::string_view name : {"test.txt", "val.txt", "train.txt", "trainval.txt"}) {
    const auto file = main.file(name);
    if (!file) continue;
    const Split split = *split_named(name);
    const std::string text = read_text(*file, problems);
    for (Index line = 0; const std::string_view id : parts_of(text, "\n")) {
      const Place place{*file, ++line};
      if (id.empty()) continue;
      const Listing& first = listings.try_emplace(std::string(id), Listing{split, place}).first->second;
      if (first.split != split && !(name == "trainval.txt" && first.split == kVal))
        problems.note(place, "leak: '{}' is in {} too, and is used only there", id, kSplitNames.at(first.split));
    }
  }
  return listings;
}

Paths annotations_in(const Folder& root) {
  Paths files = root.files_near("xml", "images");
  for (const fs::path& folder : root.folders) {
    const bool is_split = split_named(folder.filename().native()).has_value();
    for (const fs::path& inner : is_split ? Folder(folder).folders : Paths{folder}) {
      if (!is_among(inner.filename().native(), "annotations annots labels xml xmls")) continue;
      std::ranges::copy_if(files_below(inner), std::back_inserter(files),
                           [](const fs::path& file) { return has_extension(file.native(), "xml"); });
    }
  }
  return files;
}

}  // namespace

std::optional<Dataset> read_voc(const Folder& root, const Wanted&) {
  const Paths files = annotations_in(root);
  Dataset dataset{.format = "Pascal VOC", .is_split = false};
  Problems& problems = dataset.problems;
  const auto is_voc = [&](const fs::path& file) {
    return read_text(file, problems).find("<annotation") != std::string::npos;
  };
  if (std::ranges::none_of(files, is_voc)) return std::nullopt;

  auto listings = read_image_sets(root, problems);
  const bool by_lists = !listings.empty();
  ImageFinder finder(root.folder("jpegimages").value_or(root.path));
  ClassNumbers classes;
  Paths unlisted;
  for (const fs::path& file : files) {
    const std::string id = file.stem();
    const auto listing = listings.extract(id);
    const std::optional<Split> split = listing ? listing.mapped().split : split_along(file.parent_path(), root.path);
    if (by_lists && !listing) {
      unlisted.push_back(file);
      continue;
    }
    Annotation annotation(file, problems);
    if (!annotation.is_valid()) continue;
    // Files are often renamed in pairs, and the name inside is then stale.
    const bool by_own_name = annotation.image_name().empty() || !finder.matches(id, file).empty();
    Sample sample{.file = finder.take(by_own_name ? id : annotation.image_name(), {file}, split, problems)};
    if (sample.file.empty() || !set_stated_size(sample, annotation.size(), problems)) continue;
    annotation.add_boxes(sample, classes, problems);
    dataset.is_split |= split.has_value();
    dataset.splits[split.value_or(kTrain)].push_back(std::move(sample));
  }
  note_left_out(unlisted, "in no list of ImageSets", problems);
  for (const auto& [id, listing] : listings) problems.note(listing.place, "left out: there is no {}.xml", id);
  finder.note_the_rest(problems);

  finish_boxes(dataset, classes.names());
  std::vector<std::string> sorted = classes.names();
  std::ranges::sort(sorted);
  relabel(dataset, 0, sorted);
  return dataset;
}

}  // namespace shohin
