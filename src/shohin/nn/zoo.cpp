#include "shohin/nn/zoo.h"

#include <charconv>

#include "shohin/core/error.h"
#include "shohin/nn/cell_network.h"
#include "shohin/nn/detection/baselines.h"
#include "shohin/nn/detection/yolo_nas.h"
#include "shohin/nn/mobilenet.h"
#include "shohin/nn/resnet.h"

namespace shohin {
namespace {

constexpr double kWidest = 8;

struct ScalableFamily {
  std::string_view name;
  Tensor (*record)(const Scope&, const Tensor&, Index, double);
  Index usual_size;
  bool dense = false, detects = false;
};

constexpr ScalableFamily kScalable[] = {{"mobilenet", mobilenet, 128},
                                        {"mobilenet-dense", mobilenet_dense, 128, true},
                                        {"resnet9", resnet9, 32},
                                        {"resnet18", resnet18, 224},
                                        {"yolo-nas-n", yolo_nas_n, 320, false, true},
                                        {"yolo-nas-s", yolo_nas_s, 640, false, true},
                                        {"yolo-nas-m", yolo_nas_m, 640, false, true},
                                        {"yolo-nas-l", yolo_nas_l, 640, false, true},
                                        {"yolov8n", yolov8n, 640, false, true},
                                        {"yolov5n", yolov5n, 640, false, true}};

ZooNetwork of_named_cells(std::string_view text, const GenotypeReader& read) {
  const std::size_t colon = text.rfind(':');
  if (colon == std::string_view::npos) throw InputError("'cells:{}' is not cells:GENOTYPE:C@K-L-M", text);
  return ZooNetwork::of_cells(find_genotype(std::string(text.substr(0, colon)), read),
                              Composition::parse(text.substr(colon + 1)));
}

}  // namespace

ZooNetwork ZooNetwork::of_cells(const Genotype& genotype, const Composition& composition) {
  return {[=](const Scope& s, const Tensor& images, Index classes) {
            return cell_network(s, images, classes, genotype, composition);
          },
          32};
}

Graph ZooNetwork::build(Index channels, Index height, Index width, Index outputs, std::uint64_t seed) const {
  const Tensor images = input("images", {1, channels, height, width});
  try {
    return {{images}, {record(Scope(seed), images, outputs)}};
  } catch (const InputError& error) {
    throw InputError("the network cannot take images of {}x{}; choose another size ({})", width, height, error.what());
  }
}

Genotype find_genotype(const std::string& name, const GenotypeReader& read) {
  const std::optional<Genotype> built_in = built_in_genotype(name);
  if (!built_in && !read) throw InputError("the genotype '{}' is none of {}", name, kGenotypeNames);
  return built_in ? *built_in : read(name);
}

std::optional<ZooNetwork> find_in_zoo(std::string_view name, const GenotypeReader& read) {
  const std::size_t colon = name.find(':');
  const std::string_view family = name.substr(0, colon);
  const std::string_view rest = colon == std::string_view::npos ? "1" : name.substr(colon + 1);
  if (family == "snas") return ZooNetwork::of_cells(built_in_genotype("mild").value(), Composition::parse(rest));
  if (family == "cells") return of_named_cells(rest, read);
  for (const ScalableFamily& f : kScalable) {
    if (family != f.name) continue;
    double width = 0;
    if (std::from_chars(rest.begin(), rest.end(), width).ptr != rest.end() || !(width >= 0.01 && width <= kWidest))
      throw InputError("in '{}' the width must be 0.01 to {}; for example {}:0.5", name, kWidest, family);
    return ZooNetwork{
        [f, width](const Scope& s, const Tensor& images, Index outputs) { return f.record(s, images, outputs, width); },
        f.usual_size, f.dense, f.detects};
  }
  return std::nullopt;
}

}  // namespace shohin
