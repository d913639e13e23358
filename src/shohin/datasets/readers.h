// One reader per layout. Each returns nothing if the folder is not of its kind, and throws if it is and is broken.
#pragma once

#include <optional>

#include "shohin/datasets/dataset.h"
#include "shohin/datasets/folder.h"

namespace shohin {

std::optional<Dataset> read_idx(const Folder&);
std::optional<Dataset> read_cifar(const Folder&);
std::optional<Dataset> read_class_folders(const Folder&);

/// The 1,797 handwritten 8x8 digits of Alpaydin and Kaynak. See digits/README.md.
Dataset builtin_digits();

/// The files of digits/, which the build embeds.
extern const std::span<const std::uint8_t> kDigitsImages;
extern const std::span<const std::uint8_t> kDigitsLabels;

/// "0", "1" and so on.
std::vector<std::string> numbered_classes(Index count);
const std::vector<std::string>& cifar10_classes();

}  // namespace shohin
