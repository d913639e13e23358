#include "shohin/cli/network_options.h"

#include "shohin/core/error.h"
#include "shohin/train/model_source.h"

namespace shohin::cli {

NetworkOptions::NetworkOptions(Parser& parser) {
  parser.positional("model", name_, fmt::format("A model file, a run folder, or {}", kZooNames));
  parser.option("--size", size_, image_size(), "Of the input. Default: the model's own");
  parser.option("--classes", classes_, whole(1, 1'000'000), "Of a zoo network. Default: 10, or 1 map for a dense one");
}

Graph NetworkOptions::open() const {
  const ModelSource source(name_);
  if (const auto& zoo = source.zoo) {
    const ImageSize size = size_.value_or(ImageSize{zoo->usual_size, zoo->usual_size});
    return zoo->build(3, size.height, size.width, classes_.value_or(zoo->dense ? 1 : 10));
  }
  if (classes_) throw InputError("--classes applies to zoo networks; a trained model has its own");
  const Model model = source.load_trained();
  const ImageSize size = size_.value_or(model.preprocessing.size);
  const Tensor image = input("images", {1, model.preprocessing.channels, size.height, size.width});
  return {{image}, model.network({image})};
}

}  // namespace shohin::cli
