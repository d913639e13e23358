// Runs a network once on raw tensors, with no preprocessing and no decoding.
#pragma once

#include "shohin/model/safetensors.h"
#include "shohin/train/model_source.h"

namespace shohin {

/// Tensors go in and come out by name; a lone input may have any. An ONNX file may have several inputs, of any
/// shape, and gives its outputs exactly as it declares them. `classes` are a zoo network's.
Safetensors run_raw(const ModelSource&, Safetensors inputs, const DevicePtr&, std::optional<Index> classes = {});

}  // namespace shohin
