// A model as an ONNX file, in both directions. docs/onnx.md describes what is read and written.
#pragma once

#include <filesystem>

#include "shohin/model/model.h"

namespace shohin {

/// Writes atomically, with a dynamic batch, and with the tasks and the preprocessing in the metadata.
void save_onnx(const Model&, const std::filesystem::path&);

/// Imports the network for images of this size, or else of the file's own.
///
/// A file that Shohin did not write does not say how to normalise, so its model's normalisation is empty, and has to
/// be filled in before use. Its outputs of one score a class become classifications, whose classes are named by their
/// numbers and whose last softmax is dropped. The others become raw tensors.
Model load_onnx(const std::filesystem::path&, std::optional<ImageSize> = {});

/// The size that the file was exported with, unless it leaves it open.
std::optional<ImageSize> onnx_image_size(const std::filesystem::path&);

}  // namespace shohin
