#include <fmt/format.h>

#include "shohin/cli/output.h"
#include "shohin/cli/parser.h"
#include "shohin/cli/progress.h"
#include "shohin/model/summary.h"
#include "shohin/nn/zoo.h"

namespace shohin::cli {
namespace {

// In the order of their enums.
const std::vector<std::string> kOptimizers{"sgd", "adam", "adamw"};
const std::vector<std::string> kDecays{"cosine", "step"};

void declare(Parser& p, TrainRequest& request, std::string& out) {
  Wishes& w = request.wishes;
  p.positional("data", request.data, "Class folders, CIFAR's .bin files, IDX files, or builtin:digits");
  p.option("--model", w.model, text("MODEL"),
           fmt::format("{}, or a trained model or .onnx file to start from", kZooNames));
  p.option("--weights", w.weights, text("FILE"), "Pretrained safetensors for a zoo network: timm's, or a Shohin model");
  p.option("--epochs", w.epochs, whole(1, 1'000'000), "Passes over the training images");
  p.option("--time", w.seconds, duration(), "Fit the whole run into this time instead: 90s, 10m, 2h");
  p.alternatives({"--epochs", "--time"});
  p.option("--out", out, text("DIR"), "The run folder. Default: the next of runs/1, runs/2, ...");
  p.option("--size", w.size, image_size(), "The network's input, to which images are stretched");
  p.option("--batch", w.batch, whole(1), "Images a step. Multiples of 16 are fastest");
  p.option("--augment", w.augmentation, Kind<Augmentation>{"LIST", Augmentation::parse},
           "Any of flip,shift:PIXELS,affine:DEGREES,cutout:PIXELS, or none");
  p.option("--optimizer", w.optimizer, choice(kOptimizers), "Default: adamw");
  p.option("--lr", w.rate, real(1e-12, 1e6), "The peak learning rate");
  p.option("--schedule", w.decay, choice(kDecays), "Cosine to zero, or a tenth after 50% and after 75% of the run");
  p.option("--warmup", w.warmup, real(0, 0.99), "The share of the run in which the rate climbs");
  p.option("--momentum", w.momentum, real(0, 0.9999), "SGD's momentum, or Adam's beta1");
  p.option("--weight-decay", w.weight_decay, real(0, 100), "Of kernels and matrices");
  p.option("--clip", w.clip_norm, real(0, 1e9), "The largest norm of the gradients. Default: 0, no clipping");
  p.option("--label-smoothing", w.label_smoothing, real(0, 0.99),
           "The share of a label that is spread over all classes");
  p.option("--ema", w.average_decay, real(0, 0.999999),
           "Keep the weights' moving average with this decay. Default: 0, none");
  p.option("--mean", request.normalisation.mean, reals(0, 1),
           "Of pixels scaled to 0-1. Default: the pretrained weights' or the training images' own");
  p.option("--std", request.normalisation.std, reals(0.001, 1), "Likewise");
  p.option("--val-fraction", request.val_fraction, real(0, 0.99),
           "The share to validate on if the data has no val. Default: 0.1");
  p.option("--limit", request.limit, whole(2), "Train on only this many images");
  p.option("--seed", w.seed, whole(0, std::numeric_limits<Index>::max()),
           "Of the first weights, the order and the augmentation");
}

/// TOML's strings have JSON's escapes.
std::string quoted(const std::string& text) { return to_text(text); }

/// Every choice, in the form that --config reads.
std::string settings_of(const TrainRequest& request, const Session& session) {
  const Recipe& r = session.recipe();
  const Preprocessing& p = session.model().preprocessing;
  std::string text = fmt::format("data = {}\nmodel = {}\n", quoted(request.data),
                                 quoted(request.wishes.model.value_or(session.model().architecture)));
  if (request.wishes.weights) text += fmt::format("weights = {}\n", quoted(*request.wishes.weights));
  text += r.epochs > 0 ? fmt::format("epochs = {}\n", r.epochs) : fmt::format("time = \"{}s\"\n", r.seconds);
  text += fmt::format("size = \"{}x{}\"\nbatch = {}\naugment = \"{}\"\n", p.size.width, p.size.height, r.batch,
                      r.augmentation.to_string());
  text += fmt::format("optimizer = \"{}\"\nlr = {}\nschedule = \"{}\"\nwarmup = {}\n",
                      kOptimizers.at(static_cast<int>(r.optimizer.method)), r.schedule.peak,
                      kDecays.at(static_cast<int>(r.schedule.decay)), r.schedule.warmup);
  text +=
      fmt::format("momentum = {}\nweight-decay = {}\nclip = {}\nlabel-smoothing = {}\nema = {}\n", r.optimizer.momentum,
                  r.optimizer.weight_decay, r.optimizer.clip_norm, r.label_smoothing, r.average_decay);
  text += fmt::format("mean = [{}]\nstd = [{}]\n", fmt::join(p.normalisation.mean, ", "),
                      fmt::join(p.normalisation.std, ", "));
  text += fmt::format("seed = {}\n", r.seed);
  if (!session.dataset().has_own_val) text += fmt::format("val-fraction = {}\n", session.model().cut.val_fraction);
  if (request.limit) text += fmt::format("limit = {}\n", *request.limit);
  return text;
}

void announce(const Session& session, const Device& device) {
  const Model& model = session.model();
  const Recipe& r = session.recipe();
  const Cost cost = summarise(model.network({ImageBatch(model.preprocessing, 1).images})).total;
  print_notes(session.dataset());
  fmt::print(stderr, "data     {}, {} classes: {} train, {} val, {} test\n", session.dataset().format,
             session.dataset().tasks[0].classes.size(), grouped(session.images(kTrain).size()),
             grouped(session.images(kVal).size()), grouped(session.images(kTest).size()));
  fmt::print(stderr, "network  {} at {}x{}: {} parameters, {} MACs\n", printable(model.architecture),
             model.preprocessing.size.width, model.preprocessing.size.height, grouped(cost.params), grouped(cost.macs));
  if (!r.optimizer.rate_factors.empty()) fmt::print(stderr, "start    pretrained, with a new head\n");
  fmt::print(stderr, "recipe   {}, batch {}, {} at {}, augment {}\n",
             r.epochs > 0 ? fmt::format("{} epochs", r.epochs) : fmt::format("{:g} s", r.seconds), r.batch,
             kOptimizers.at(static_cast<int>(r.optimizer.method)), r.schedule.peak, r.augmentation.to_string());
  fmt::print(stderr, "device   {}\n", device.description());
}

}  // namespace

void train_command(Arguments arguments) {
  Parser parser("train", "Trains a classifier. Whatever you leave out is chosen to suit the data, and printed.",
                "  shohin train builtin:digits\n"
                "  shohin train photos/ --time 10m --out runs/photos\n"
                "  shohin train cifar10/ --model snas:12@2-2-2 --epochs 20 --augment flip,shift:4,cutout:16\n"
                "  shohin train photos/ --weights resnet18/model.safetensors\n"
                "  shohin train photos/ --model backbone.onnx --mean 0.485,0.456,0.406 --std 0.229,0.224,0.225\n"
                "  shohin train --config runs/photos/settings.toml --seed 1");
  TrainRequest request;
  std::string out;
  declare(parser, request, out);
  parser.parse(arguments);
  request.threads = parser.threads();
  RunFolder::check_place(out, request.data);

  const DevicePtr device = parser.open_device();
  Session session(request, device);
  announce(session, *device);
  RunFolder folder(out, settings_of(request, session));
  const Evaluation evaluation = [&] {
    ProgressDisplay display;
    return session.run(folder, display);
  }();
  print_evaluation(folder.model_path(), session.model(), evaluation, parser.json());
}

}  // namespace shohin::cli
