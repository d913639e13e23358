#include <png.h>

#include "data_folder.h"
#include "shohin/datasets/check/inspection.h"
#include "shohin/datasets/label_map.h"

namespace shohin::test {
namespace {

using Row = std::vector<std::uint8_t>;

std::string grey(const Row& row) { return png_of({{std::ssize(row), 1}, 1, row}); }

template <class Value>
std::string png_row(const std::vector<Value>& row, png_uint_32 format, const Row& palette = {}) {
  png_image image{.version = PNG_IMAGE_VERSION,
                  .width = static_cast<png_uint_32>(row.size()),
                  .height = 1,
                  .format = format,
                  .colormap_entries = static_cast<png_uint_32>(palette.size() / 3)};
  std::string file(1024, 0);
  std::size_t size = file.size();
  REQUIRE(png_image_write_to_memory(&image, file.data(), &size, 0, row.data(), 0, palette.data()) != 0);
  return file.substr(0, size);
}

/// The first training sample's, with "nan" for void.
std::string pixels_of(const Dataset& data, std::size_t task = 0) {
  return fmt::format("{}", fmt::join(read_label_map(data.splits[kTrain].at(0).maps.at(task)).values, " "));
}

struct Scene : DataFolder {
  Dataset with_mask(const std::string& file) const {
    write_images({"images/a.jpg"});
    write("masks/a.png", file);
    return read();
  }
};

TEST_CASE_FIXTURE(Scene, "a mask's classes are its values, a palette's indices or its colours") {
  CHECK(tasks_of(with_mask(grey({0, 255, 0}))) == "mask:0|255");
  CHECK(pixels_of(with_mask(grey({7, 1, 255}))) == "1 0 nan");
  check_problem(read(), "note", "255 in 'mask' is taken as void");
  // A palette this short is stored with 2 bits a pixel.
  CHECK(tasks_of(with_mask(png_row(Row{2, 0, 1}, PNG_FORMAT_RGB_COLORMAP, {9, 9, 9, 200, 0, 0, 0, 99, 0}))) ==
        "mask:0|1|2");
  CHECK(pixels_of(read()) == "2 0 1");
  CHECK(tasks_of(with_mask(png_of({{3, 1}, 3, {255, 0, 0, 128, 128, 128, 0, 0, 128}}))) ==
        "mask:#808080|#000080|#ff0000");
  CHECK(pixels_of(read()) == "2 0 1");
}

TEST_CASE_FIXTURE(Scene, "a list names a mask's classes and its void, and a model renumbers them") {
  write("classes.txt", "sky\nvoid\nroad\n");
  CHECK(tasks_of(with_mask(grey({2, 1, 0}))) == "mask:sky|road");
  CHECK(pixels_of(read()) == "1 nan 0");
  CHECK(pixels_of(open_dataset(path(), {{"mask", {"car", "road", "tree", "sky"}, Task::Kind::segmentation}}, {}, 1)) ==
        "1 nan 3");
  check_problem(with_mask(grey({3})), "error",
                "a.png: it has the value 3, but the list of classes names the values 0 to 2");
  check_problem(with_mask(grey({0, 1}).substr(0, 45)), "error", "a.png: this PNG image is damaged");
}

TEST_CASE_FIXTURE(DataFolder, "masks are paired by name, with splits above or below, and the unpaired are named") {
  for (const std::string pattern : {"below/{1}/{0}/{2}", "above/{0}/{1}/{2}"}) {
    const auto at = [&](const char* split, const char* folder, const char* name) {
      return fmt::format(fmt::runtime(pattern), split, folder, name);
    };
    write_images({at("train", "images", "a.jpg"), at("train", "images", "alone.jpg"), at("val", "images", "a.jpg"),
                  at("test", "images", "bare.jpg")});
    write(at("train", "masks", "A_mask.png"), grey({0, 1}));
    write(at("train", "masks", "orphan.png"), grey({9}));
    write(at("val", "masks", "a.png"), grey({2}));
    write(at("train", "depth", "a.png"), png_row(std::vector<std::uint16_t>{1, 40000}, PNG_FORMAT_LINEAR_Y));
    const Dataset data = read(pattern.substr(0, 5));
    CHECK(counts(data) == Shape{1, 1, 0});
    CHECK(tasks_of(data) == "depth:dense_regression mask:0|1|2");
    CHECK(pixels_of(data) == "1 40000");
    CHECK_FALSE(is_known(data.splits[kVal].at(0).labels[0]));
    check_problem(data, "note", "bare.jpg: left out");
    check_problem(data, "note", "alone.jpg: left out");
    check_problem(data, "note", "orphan.png: left out");
    CHECK(tasks_of(read(pattern.substr(0, 5), "mask:dense_regression")) == "mask:dense_regression");
  }
}

TEST_CASE_FIXTURE(DataFolder, "a JPEG is refused as a mask") {
  write_images({"images/a.png"});
  write("masks/a.jpg", jpeg_of({{1, 1}, 1, {0}}));
  Dataset data = read();
  check_problem(data, "error", "save masks as PNG");
  CHECK(balance_rows(data.tasks[0], inspect(data, 1)[0]).size() > 1);
  CHECK(data.problems.errors() == 1);
}

TEST_CASE_FIXTURE(DataFolder, "Taskonomy keeps 16 bits and its buildings whole, however its folders are nested") {
  for (const std::string pattern : {"one/house{0}/{1}/point_{2}_view_0_domain_{3}.png",
                                    "two/{1}/taskonomy/house{0}/point_{2}_view_0_domain_{3}.png"}) {
    for (int i = 0; i < 20; ++i) {
      const auto at = [&](const char* folder, const char* domain) {
        return fmt::format(fmt::runtime(pattern), i / 2, folder, i % 2, domain);
      };
      write_images({at("rgb", "rgb")});
      write(at("depth", "depth_euclidean"), png_row(std::vector<std::uint16_t>{513, 65535}, PNG_FORMAT_LINEAR_Y));
      write(at("normal", "normal"), png_of({{1, 1}, 3, {127, 127, 255}}));
    }
    const Dataset data = open_dataset(*this / pattern.substr(0, 3));
    CHECK(counts(data) == Shape{14, 2, 4});
    CHECK(tasks_of(data) == "depth:dense_regression normal:dense_regression");
    CHECK(pixels_of(data, 0) == "513 nan");
    CHECK(pixels_of(data, 1) == "127 127 255");
    CHECK(std::filesystem::path(data.splits[kVal].at(0).file).parent_path() ==
          std::filesystem::path(data.splits[kVal].at(1).file).parent_path());
  }
}

TEST_CASE_FIXTURE(DataFolder, "a table's columns may name masks and maps, beside labels of whole images") {
  write_images({"images/a.jpg", "images/b.jpg", "images/c.jpg"});
  for (const char* name : {"masks/x.png", "masks/y.png", "more/z.png"}) write(name, grey({0, name[6] == 'x', 1}));
  write("classes.txt", "grass\npet\n");
  write("labels.csv",
        "mask_file,photo,pet,heat,split\n"
        "masks/y.png,b,dog,,test\n"
        "masks/x.png,a,cat,more/z.png,train\n"
        "masks/gone.png,c,cat,NA,train\n");
  const Dataset data = read();
  CHECK(tasks_of(data) == "pet:cat|dog mask_file:grass|pet");
  CHECK(pixels_of(data, 1) == "0 1 1");
  CHECK(data.splits[kTrain].at(1).maps.at(1).is_missing());
  check_problem(data, "note", "labels.csv:4: 'mask_file' is taken as unknown: there is no image 'masks/gone.png'");
  check_problem(data, "note", "'heat' (it names images");
  CHECK(tasks_of(read("", "heat:segmentation,pet")) == "heat:0|1 pet:cat|dog");
  CHECK(pixels_of(read("", "heat:segmentation,pet")) == "0 0 1");
  CHECK(tasks_of(read("", "mask_file:dense_regression")) == "mask_file:dense_regression");
  check_problem(read("", "pet:segmentation"), "error", "'pet' is for segmentation, but names no label");

  write("labels.csv", "image,mask\nimages/a.jpg,masks/x.png\nimages/b.jpg,b.jpg\n");
  check_problem(read(), "error", "labels.csv:3: 'b.jpg' in 'mask' is the row's own image");
}

TEST_CASE_FIXTURE(Scene, "a table that does not name the masks beside it is reported as unused") {
  write("labels.csv", "image,mask\na.jpg,yes\n");
  check_problem(with_mask(grey({0, 1})), "note", "labels.csv: not used");
}

}  // namespace
}  // namespace shohin::test
