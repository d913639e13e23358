#include <zlib.h>

#include <set>

#include "data_folder.h"
#include "shohin/datasets/image_cache.h"
#include "shohin/datasets/splits.h"

namespace shohin::test {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;

Dataset open(const fs::path& path, double val_fraction = 0.1) { return open_dataset(path, {Cut{val_fraction}}); }

std::string class_of(const Dataset& data, Split split) {
  return data.tasks[0].classes.at(static_cast<Index>(data.splits[split].at(0).labels[0]));
}

std::string idx(const std::string& sizes, const std::string& data) {
  std::string file = "\0\0\x08"s + static_cast<char>(sizes.size());
  for (const char size : sizes) file += "\0\0\0"s + size;
  return file + data;
}

void write_gzipped(const fs::path& path, const std::string& contents) {
  gzFile file = gzopen(path.c_str(), "wb");
  gzwrite(file, contents.data(), contents.size());
  gzclose(file);
}

TEST_CASE("class folders without splits are cut 70/10/20 in each class, and litter is passed over") {
  const ScratchFolder folder;
  write_colour_classes(folder, "wrapper/", 20);
  for (const char* litter : {".DS_Store", "wrapper/red/._0.png", "wrapper/__MACOSX/red/a.png",
                             "wrapper/.ipynb_checkpoints/a.png", "wrapper/red/Thumbs.db"}) {
    folder.write(litter, "litter");
  }
  const Dataset data = open(folder.path());
  CHECK(data.tasks[0].classes == Names{"blue", "red"});
  CHECK(counts(data) == Shape{28, 4, 8});
  CHECK(std::ranges::count(data.splits[kTest], Floats{0}, &Sample::labels) == 4);
  CHECK(data.problems.all().empty());
  CHECK_FALSE(data.may_flip);
}

TEST_CASE("given splits are kept under their usual spellings, and classes match by name") {
  const ScratchFolder folder;
  write_colour_classes(folder, "Train/", 10);
  folder.write("TEST/red/nested/a.png", png_of(tinted_noise({4, 4}, 0, 0)));
  const Dataset data = open(folder.path());
  CHECK(counts(data) == Shape{18, 2, 1});
  CHECK(class_of(data, kTest) == "red");
  CHECK(counts(open(folder.path(), 0)) == Shape{20, 0, 1});
  write_colour_classes(folder, "valid/", 2);
  CHECK(counts(open(folder.path())) == Shape{20, 4, 1});
  folder.write("TEST/Blue/a.png", "");
  check_refused([&] { open(folder.path()); }, "spell them alike");
}

TEST_CASE("a class may be called train") {
  const ScratchFolder folder;
  for (const char* name : {"train/a.png", "bus/a.png"})
    folder.write(name, png_of(tinted_noise({4, 4}, 0, digest(name))));
  CHECK(open(folder.path()).tasks[0].classes == Names{"bus", "train"});
  folder.write("train/station/a.png", "");
  check_refused([&] { open(folder.path()); }, "may be a split, or a class like bus");
}

TEST_CASE("splits are known by a word of their name, and unlabelled test images are no class") {
  const ScratchFolder folder;
  write_colour_classes(folder, "seg_train/", 10);
  write_colour_classes(folder, "Validation Set/", 1);
  folder.write("test1/images/a.png", "");
  const Dataset data = open(folder.path());
  CHECK(data.tasks[0].classes == Names{"blue", "red"});
  CHECK(counts(data) == Shape{20, 2, 0});
  CHECK(data.problems.all().size() == 1);
}

TEST_CASE("nothing is left out in silence") {
  const ScratchFolder folder;
  write_colour_classes(folder, "train/", 2);
  write_colour_classes(folder, "test/", 1);
  for (const char* name : {"train/red/notes.txt", "train/loose.png", "extra/red/a.png"})
    folder.write(name, "something else");
  fs::create_directory(folder / "train/empty");
  const std::vector<Problem> notes = open(folder.path()).problems.all();
  for (const char* name : {"notes.txt", "loose.png", "extra", "empty"}) {
    CHECK_MESSAGE(std::ranges::any_of(
                      notes, [&](const Problem& note) { return note.place.file.find(name) != std::string::npos; }),
                  name);
  }
}

TEST_CASE("a sample's split follows from its contents, and identical files stay together") {
  const ScratchFolder folder;
  write_colour_classes(folder, "", 20);
  const auto test_files = [&](double val_fraction) {
    std::set<std::string> files;
    const Dataset data = open(folder.path(), val_fraction);
    for (const Sample& sample : data.splits[kTest]) files.insert(fs::path(sample.file).replace_extension());
    return files;
  };
  const auto before = test_files(0.1);
  CHECK(test_files(0.3) == before);
  for (int i = 0; i < 20; ++i)
    fs::copy_file(folder / fmt::format("red/{}.png", i), folder / fmt::format("red/{}.copy", i));
  CHECK(test_files(0.1) == before);
  CHECK(counts(open(folder.path())) == Shape{42, 6, 12});
}

TEST_CASE("a limit keeps the classes' proportions") {
  Samples samples;
  for (int i = 0; i < 100; ++i) samples.push_back({.stratum = i < 80 ? 0 : 1});
  keep_only(samples, 10);
  CHECK(samples.size() == 10);
  CHECK(std::ranges::count(samples, 1, &Sample::stratum) == 2);
}

TEST_CASE("IDX files are read plain or gzipped, and broken ones are named") {
  const ScratchFolder folder;
  write_gzipped(folder / "train-images-idx3-ubyte.gz", idx("\2\1\3", "abcdef"));
  folder.write("train-labels.idx1-ubyte", idx("\2", "\2\0"s));
  folder.write("t10k-images-idx3-ubyte", idx("\1\1\3", "ghi"));
  check_refused([&] { open(folder.path()); }, "t10k-images-idx3-ubyte: no file of labels");
  folder.write("t10k-labels-idx1-ubyte", idx("\1", "\1"));
  const Dataset data = open(folder.path(), 0);
  CHECK(counts(data) == Shape{2, 0, 1});
  CHECK(data.tasks[0].classes == Names{"0", "1", "2"});
  CHECK(data.splits[kTrain][0].labels[0] == 2);
  CHECK(data.splits[kTrain][1].image.size == ImageSize{3, 1});
  CHECK(data.splits[kTrain][1].image.pixels == std::vector<std::uint8_t>{'d', 'e', 'f'});
  CHECK_FALSE(data.may_flip);

  fs::resize_file(folder / "train-images-idx3-ubyte.gz", 20);
  check_refused([&] { open(folder.path()); }, "train-images-idx3-ubyte.gz");
  folder.write("t10k-labels-idx1-ubyte", idx("\2", "\1\1"));
  check_refused([&] { open(folder.path()); }, "do not suit labels of shape [2]");
  folder.write("t10k-images-idx3-ubyte", idx("\x7f\x7f\x7f", "ghi"));
  check_refused([&] { open(folder.path()); }, "cut short");
}

TEST_CASE("CIFAR's binary files are read, and broken ones are named") {
  const ScratchFolder folder;
  const std::string planes = std::string(1024, 'r') + std::string(1024, 'g') + std::string(1024, 'b');
  folder.write("ten/data_batch_1.bin", "\3" + planes + "\4" + planes);
  folder.write("ten/test_batch.bin", "\x09" + planes);
  const Dataset data = open(folder / "ten", 0);
  CHECK(counts(data) == Shape{2, 0, 1});
  CHECK(class_of(data, kTrain) == "cat");
  CHECK(std::string(data.splits[kTest][0].image.pixels.begin(), data.splits[kTest][0].image.pixels.begin() + 6) ==
        "rgbrgb");
  CHECK(data.may_flip);
  folder.write("ten/batches.meta.txt", "\xef\xbb\xbfzero\r\n1\r\n2\r\nbig cat \r\n4\r\n5\r\n6\r\n7\r\n8\r\n9\r\n\r\n");
  CHECK(open(folder / "ten").tasks[0].classes == Names{"zero", "1", "2", "big cat", "4", "5", "6", "7", "8", "9"});

  folder.write("hundred/train.bin", "\1\x63" + planes);
  CHECK(open(folder / "hundred").splits[kTrain][0].labels[0] == 99);
  folder.write("ten/test_batch.bin", "\x0a" + planes);
  check_refused([&] { open(folder / "ten"); }, "record 1 has the label 10");
  folder.write("ten/test_batch.bin", planes);
  check_refused([&] { open(folder / "ten"); }, "test_batch.bin: 3072 bytes are not whole");
}

TEST_CASE("the built-in digits are all there") {
  const Dataset data = open_dataset("builtin:digits");
  CHECK(counts(data) == Shape{1259, 179, 359});
  CHECK(data.tasks[0].classes.size() == 10);
  check_refused([] { open_dataset("builtin:cats"); }, "builtin:digits");
}

TEST_CASE("a place without a dataset says what was expected") {
  const ScratchFolder folder;
  check_refused([&] { open(folder / "missing"); }, "No such file");
  check_refused([&] { open(folder.path()); }, "no dataset found");
  check_refused([&] { open(folder.write("train/a.png", "")); }, "give the folder");
  folder.write("test/a.png", "");
  check_refused([&] { open(folder.path()); }, "put the images of each class into a folder");
}

TEST_CASE("every unreadable image is named at once") {
  const ScratchFolder folder;
  const Samples samples{{folder.write("a.png", "bad"), {}, {0}},
                        {folder.write("b.png", png_of(tinted_noise({4, 4}, 0, 0))), {}, {0}},
                        {folder / "c.png", {}, {0}}};
  for (const char* words : {"2 errors", "a.png", "c.png"}) {
    check_refused([&] { ImageCache(samples, {{4, 4}, 3}); }, words);
  }
}

}  // namespace
}  // namespace shohin::test
