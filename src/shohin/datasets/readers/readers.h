// One reader per layout. Each returns nothing if the folder is not of its kind, and throws if it is and cannot be read
// at all. What is wrong with single samples goes into the dataset's problems.
#pragma once

#include "shohin/datasets/folder.h"
#include "shohin/datasets/task_choice.h"

namespace shohin {

using Reader = std::optional<Dataset>(const Folder&, const Wanted&);

Reader read_idx, read_cifar, read_class_folders;
Reader read_csv, read_utkface, read_mtfl, read_celeba;
/// Only tables that have a column of masks or maps. They say more than the folders in which those lie.
Reader read_csv_with_maps;
Reader read_mask_folders, read_taskonomy;
Reader read_yolo, read_coco, read_voc;

/// For the one file that describes a dataset.
using FileReader = Dataset(const std::filesystem::path&, const Wanted&);

FileReader read_csv_file, read_yolo_file, read_coco_file;

/// "builtin:NAME". Throws an InputError that lists the names.
Dataset read_builtin(std::string_view location);

/// The 1,797 handwritten 8x8 digits of Alpaydin and Kaynak. See digits/README.md.
Dataset builtin_digits();
/// Rows of those on coloured paper, with boxes.
Dataset builtin_digit_scenes();
/// Renderings of lit solids, with three dense tasks.
Dataset builtin_shapes();

/// The files of digits/, which the build embeds.
extern const std::span<const std::uint8_t> kDigitsImages;
extern const std::span<const std::uint8_t> kDigitsLabels;

/// "0", "1" and so on.
std::vector<std::string> numbered_classes(Index count);
const std::vector<std::string>& cifar10_classes();

}  // namespace shohin
