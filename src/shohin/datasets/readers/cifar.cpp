// The binary versions of CIFAR-10 and CIFAR-100. A record is its labels, then three planes of 32x32 bytes.
#include <algorithm>

#include "shohin/core/error.h"
#include "shohin/datasets/readers/readers.h"
#include "shohin/datasets/tables/text.h"
#include "shohin/model/file.h"

namespace shohin {
namespace {

namespace fs = std::filesystem;

constexpr Index kSide = 32;
constexpr Index kPlane = kSide * kSide;
constexpr std::size_t kLargestFile = std::size_t{4} << 30;

struct Variant {
  std::string_view format, train_prefix, test_prefix, names_file;
  Index label_bytes;  // The last is the one used: CIFAR-100's fine label.
  Index classes;
};

constexpr Variant kVariants[] = {{"CIFAR-10", "data_batch", "test_batch", "batches.meta.txt", 1, 10},
                                 {"CIFAR-100", "train.", "test.", "fine_label_names.txt", 2, 100}};

void read_records(const fs::path& path, const Variant& variant, Samples& samples) {
  const Bytes bytes = read_file(path, kLargestFile);
  const Index record = variant.label_bytes + 3 * kPlane;
  if (bytes.empty() || std::ssize(bytes) % record != 0) {
    throw InputError("{}: {} bytes are not whole {} records of {}; was it cut short?", path.string(), bytes.size(),
                     variant.format, record);
  }
  for (Index at = 0; at < std::ssize(bytes); at += record) {
    const std::uint8_t* planes = &bytes[at + variant.label_bytes];
    const Index label = planes[-1];
    if (label >= variant.classes) {
      throw InputError("{}: record {} has the label {}, but {} has {} classes", path.string(), at / record + 1, label,
                       variant.format, variant.classes);
    }
    Image image{{kSide, kSide}, 3, Bytes(3 * kPlane)};
    for (Index i = 0; i < kPlane; ++i) {
      for (Index c = 0; c < 3; ++c) image.pixels[3 * i + c] = planes[c * kPlane + i];
    }
    samples.push_back({.image = std::move(image), .labels = {static_cast<float>(label)}, .stratum = label});
  }
}

std::vector<std::string> read_names(const fs::path& path, const Variant& variant, Problems& problems) {
  std::vector<std::string> names = read_lines(path, problems);
  if (std::ssize(names) != variant.classes) {
    throw InputError("{}: it must name the {} classes, one a line; it has {} lines", path.string(), variant.classes,
                     names.size());
  }
  return names;
}

}  // namespace

const std::vector<std::string>& cifar10_classes() {
  static const std::vector<std::string> names{"airplane", "automobile", "bird",  "cat",  "deer",
                                              "dog",      "frog",       "horse", "ship", "truck"};
  return names;
}

std::optional<Dataset> read_cifar(const Folder& folder, const Wanted&) {
  for (const Variant& variant : kVariants) {
    Dataset dataset{.format = std::string(variant.format), .tasks = {Task{}}, .may_flip = true};
    dataset.tasks[0].classes = variant.classes == 10 ? cifar10_classes() : numbered_classes(variant.classes);
    for (const fs::path& path : folder.files) {
      const std::string name = lower_case(path.filename().string());
      if (name == variant.names_file) dataset.tasks[0].classes = read_names(path, variant, dataset.problems);
      if (!name.ends_with(".bin")) continue;
      if (name.starts_with(variant.train_prefix)) read_records(path, variant, dataset.splits[kTrain]);
      if (name.starts_with(variant.test_prefix)) read_records(path, variant, dataset.splits[kTest]);
    }
    dataset.is_split = !dataset.splits[kTest].empty();
    if (dataset.is_split || !dataset.splits[kTrain].empty()) return dataset;
  }
  return std::nullopt;
}

}  // namespace shohin
