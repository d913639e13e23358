// IDX, the format of MNIST and its kin: a big-endian header, then bytes. The files may be gzipped.
#include <zlib.h>

#include <algorithm>
#include <map>
#include <memory>

#include "shohin/core/error.h"
#include "shohin/core/random.h"
#include "shohin/datasets/readers/readers.h"
#include "shohin/datasets/tables/text.h"
#include "shohin/model/file.h"

namespace shohin {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kLargestFile = std::size_t{2} << 30;
// Fashion-MNIST's files have MNIST's names, so it is known by the digests of its labels.
constexpr std::uint64_t kFashionTrainLabels = 0xe1f95cb007a0ae32;
constexpr std::uint64_t kFashionTestLabels = 0xa9b2e12beff93883;

/// zlib reads a file that is not gzipped as it is.
Bytes read_unzipped(const fs::path& path) {
  const std::unique_ptr<gzFile_s, decltype(&gzclose)> file(gzopen(path.c_str(), "rb"), gzclose);
  if (!file) throw InputError("{}: {}", path.string(), std::generic_category().message(errno));
  constexpr int kChunk = 1 << 20;
  Bytes bytes;
  for (int got = kChunk; got == kChunk;) {
    if (bytes.size() > kLargestFile)
      throw InputError("{}: it unpacks to more than the limit of {} MB", path.string(), kLargestFile >> 20);
    bytes.resize(bytes.size() + kChunk);
    got = gzread(file.get(), &bytes[bytes.size() - kChunk], kChunk);
    bytes.resize(bytes.size() - kChunk + std::max(got, 0));
  }
  int status = Z_OK;
  const char* message = gzerror(file.get(), &status);
  if (status != Z_OK) throw InputError("{}; the file is damaged or cut short", message);
  return bytes;
}

struct Array {
  Shape shape;
  std::span<const std::uint8_t> data;

  Array(std::span<const std::uint8_t> bytes, const std::string& name) {
    constexpr std::uint8_t kUnsignedBytes = 8;
    if (bytes.size() < 4 || bytes[0] != 0 || bytes[1] != 0 || bytes[2] != kUnsignedBytes ||
        bytes.size() < 4U + 4U * bytes[3]) {
      throw InputError("{}: it is not an IDX file of unsigned bytes", name);
    }
    for (data = bytes.subspan(4); std::ssize(shape) < bytes[3]; data = data.subspan(4)) {
      shape.push_back(Index{data[0]} << 24 | data[1] << 16 | data[2] << 8 | data[3]);
    }
    check_shape(shape, name);
    if (std::ssize(data) != elements(shape)) {
      throw InputError("{}: it has {} bytes of data for the shape {}; was it cut short?", name, data.size(),
                       to_string(shape));
    }
  }
};

void add_samples(const Array& images, const Array& labels, const std::string& name, Split split, Dataset& dataset) {
  const Shape& shape = images.shape;
  const Index channels = shape.size() == 4 ? shape[3] : 1;
  if (shape.size() < 3 || shape.size() > 4 || (channels != 1 && channels != 3) || labels.shape != Shape{shape[0]}) {
    throw InputError("{}: images of shape {} do not suit labels of shape {}", name, to_string(shape),
                     to_string(labels.shape));
  }
  const Index bytes = shape[1] * shape[2] * channels;
  for (Index i = 0; i < shape[0]; ++i) {
    const auto pixels = images.data.subspan(i * bytes, bytes);
    dataset.splits[split].push_back({.image = {{shape[2], shape[1]}, channels, {pixels.begin(), pixels.end()}},
                                     .labels = {static_cast<float>(labels.data[i])},
                                     .stratum = labels.data[i]});
  }
  std::vector<std::string>& classes = dataset.tasks[0].classes;
  classes = numbered_classes(std::max<Index>(std::ssize(classes), std::ranges::max(labels.data) + 1));
}

struct FilePair {
  fs::path images, labels;
};

/// Pairs names such as train-images-idx3-ubyte.gz and train-labels.idx1-ubyte by what they start with.
/// Where a file is there both plain and gzipped, the plain one sorts first and is used.
std::map<std::string, FilePair> find_pairs(const Folder& folder) {
  std::map<std::string, FilePair> pairs;
  for (const fs::path& path : folder.files) {
    const std::string name = lower_case(path.filename().string());
    const std::size_t kind = std::min(name.find("images"), name.find("labels"));
    if (kind == std::string::npos || (name.find("idx") == std::string::npos && name.find("ubyte") == std::string::npos))
      continue;
    FilePair& pair = pairs[name.substr(0, kind)];
    fs::path& slot = name[kind] == 'i' ? pair.images : pair.labels;
    if (slot.empty()) slot = path;
  }
  return pairs;
}

Split split_of(const std::string& prefix) {
  const auto has = [&](const char* word) { return prefix.find(word) != std::string::npos; };
  return has("t10k") || has("test") ? kTest : has("val") ? kVal : kTrain;
}

}  // namespace

std::optional<Dataset> read_idx(const Folder& folder, const Wanted&) {
  const auto pairs = find_pairs(folder);
  if (pairs.empty()) return std::nullopt;
  Dataset dataset{.format = "IDX", .tasks = {Task{}}, .is_split = false};
  for (const auto& [prefix, pair] : pairs) {
    if (pair.images.empty()) throw InputError("{}: no file of images lies beside it", pair.labels.string());
    if (pair.labels.empty()) throw InputError("{}: no file of labels lies beside it", pair.images.string());
    const Split split = split_of(prefix);
    if (!dataset.splits[split].empty()) {
      throw InputError("{}: its folder has more than one {} set; give each dataset a folder of its own",
                       pair.images.string(), kSplitNames.at(split));
    }
    const Bytes images = read_unzipped(pair.images);
    const Bytes labels = read_unzipped(pair.labels);
    add_samples({images, pair.images.string()}, {labels, pair.labels.string()}, pair.images.string(), split, dataset);
    dataset.is_split |= split != kTrain;
    dataset.may_flip |= digest(labels) == kFashionTrainLabels || digest(labels) == kFashionTestLabels;
  }
  if (dataset.may_flip) {
    dataset.tasks[0].classes = {"T-shirt/top", "Trouser", "Pullover", "Dress", "Coat",
                                "Sandal",      "Shirt",   "Sneaker",  "Bag",   "Ankle boot"};
  }
  return dataset;
}

Dataset builtin_digits() {
  Dataset dataset{.format = "built-in", .tasks = {Task{}}, .is_split = false};
  add_samples({kDigitsImages, "digits"}, {kDigitsLabels, "digits"}, "digits", kTrain, dataset);
  return dataset;
}

}  // namespace shohin
