// The built-in networks, by name.
#pragma once

#include "shohin/core/graph.h"
#include "shohin/nn/composition.h"
#include "shohin/nn/genotype.h"
#include "shohin/nn/scope.h"

namespace shohin {

struct ZooNetwork {
  /// Records the network. `outputs` is the number of classes, or of a dense network's maps.
  std::function<Tensor(const Scope&, const Tensor& images, Index outputs)> record;
  Index usual_size;  // The side of the images that it was designed for.
  bool dense = false, detects = false;

  static ZooNetwork of_cells(const Genotype&, const Composition&);

  /// With new parameters, recorded on one image.
  Graph build(Index channels, Index height, Index width, Index outputs, std::uint64_t seed = 0) const;
};

inline constexpr std::string_view kZooNames =
    "mobilenet[:WIDTH], mobilenet-dense[:WIDTH], resnet9[:WIDTH], resnet18[:WIDTH], snas:C@K-L-M, "
    "cells:GENOTYPE:C@K-L-M, yolo-nas-n|s|m|l[:WIDTH], yolov8n, yolov5n";

/// Reads a genotype that is not built in from the file of that name.
using GenotypeReader = std::function<Genotype(const std::string&)>;

Genotype find_genotype(const std::string& name, const GenotypeReader&);

/// Nothing if `name` does not start with a family's name. Throws if it does, and the rest is wrong.
std::optional<ZooNetwork> find_in_zoo(std::string_view name, const GenotypeReader& = {});

}  // namespace shohin
