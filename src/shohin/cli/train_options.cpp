#include "shohin/cli/train_options.h"

#include <fmt/format.h>

#include "shohin/cli/budget_options.h"
#include "shohin/cli/config_file.h"
#include "shohin/core/error.h"
#include "shohin/train/model_source.h"

namespace shohin::cli {
namespace {

const std::vector<std::string> kDecays{"cosine", "step"};  // In the order of their enum.

std::string location(const std::string& name) {
  return toml_string(name.starts_with("builtin:") ? name : std::filesystem::absolute(name).string());
}

Kind<LossGains> loss_gains() {
  return {"X,X,X", [](const std::string& words) {
            const std::vector<float> gains = reals(0, 1000).read(words);
            if (gains.size() != 3) throw InputError("'{}' is not three numbers", words);
            return LossGains{gains[0], gains[1], gains[2]};
          }};
}

}  // namespace

void declare_split(Parser& parser, std::string& split) {
  std::vector<std::string> names(kSplitNames.begin(), kSplitNames.end());
  names.emplace_back(kAllSplits);
  const Kind<std::size_t> position = choice(names);
  const auto read = [=](const std::string& word) { return names[position.read(word)]; };
  parser.option("--split", split, Kind<std::string>{position.placeholder, read},
                "Default: test, or val if there is none");
}

void declare_data_options(Parser& parser, std::string& data, std::string& tasks, std::optional<std::string>& group,
                          std::optional<double>& val_fraction) {
  parser.positional("data", data,
                    "A folder or a file in a layout that `shohin check` knows, or a built-in set: builtin:digits, "
                    "builtin:digit-tasks, builtin:digit-scenes or builtin:shapes");
  parser.option("--tasks", tasks, text("LIST"), "Such as age:regression,gender,hair=Black+Blond. Default: all found");
  parser.option("--group", group, text("COLUMN"), "Rows that share its value stay in one split");
  parser.option("--val-fraction", val_fraction, real(0, 0.99),
                "The share to validate on if the data has no val. Default: 0.1");
}

void declare_cache_options(Parser& parser, CacheOptions& cache) {
  parser.option("--data-memory", cache.memory, byte_count(),
                "For decoded images; the rest stream from disk. Default: half of what is free");
  parser.option("--cache", cache.folder, text("DIR"), "Keep the decoded images here, for later commands");
}

CacheOptions checked_cache_options(const Parser& parser, CacheOptions cache, const std::string& data) {
  if (!cache.folder.empty()) require_outside(cache.folder, data, "--cache");
  cache.threads = parser.threads();
  return cache;
}

TrainOptions::TrainOptions(Parser& p, Network network) : parser_(p), network_(network) {
  Wishes& w = request_.wishes;
  declare_data_options(p, request_.data, request_.tasks, request_.group, request_.val_fraction);
  if (network == Network::given) {
    p.option("--model", w.model, text("MODEL"),
             fmt::format("{}, or a trained model or .onnx file to start from", kZooNames));
    p.option("--weights", w.weights, text("FILE"),
             "Pretrained safetensors for a zoo network: timm's, or a Shohin model");
  }
  p.option("--epochs", w.epochs, whole(1, 1'000'000), "Passes over the training images");
  p.option("--time", w.seconds, duration(), "Fit the whole run into this time instead: 90s, 10m, 2h");
  p.alternatives({"--epochs", "--time"});
  p.option("--size", w.size, image_size(),
           "The network's input, to which images are stretched, or for boxes letterboxed");
  p.option("--batch", w.batch, whole(1), "Images a step. Multiples of 16 are fastest");
  p.option("--augment", w.augmentation, Kind<Augmentation>{"LIST", Augmentation::parse},
           "Any of flip,shift:PIXELS,affine:DEGREES,cutout:PIXELS,zoom:PERCENT,colour:PERCENT,mosaic, or none");
  p.option("--optimizer", w.optimizer, choice(kOptimizerNames), "Default: adamw");
  p.option("--lr", w.rate, real(1e-12, 1e6), "The peak learning rate");
  p.option("--schedule", w.decay, choice(kDecays), "Cosine to zero, or a tenth after 50% and after 75% of the run");
  p.option("--warmup", w.warmup, real(0, 0.99), "The share of the run in which the rate climbs");
  p.option("--momentum", w.momentum, real(0, 0.9999), "SGD's momentum, or Adam's beta1");
  p.option("--weight-decay", w.weight_decay, real(0, 100), "Default: suits the optimiser and the length of the run");
  p.option("--decay", w.decay_vectors, choice({"kernels", "all"}),
           "What decays: with all, biases and batch norm too. Default: kernels");
  p.option("--clip", w.clip_norm, real(0, 1e9),
           "The largest norm of the gradients. Default: 0, no clipping, and 1 for a detector");
  p.option("--label-smoothing", w.label_smoothing, real(0, 0.99),
           "The share of a label that is spread over all classes");
  p.option("--ema", w.average_decay, real(0, 0.999999),
           "Keep the weights' moving average with this decay. Default: 0, none, but for a detector");
  p.option("--drop-path", w.drop_path, real(0, 0.9),
           "In a cell network, the chance that an edge is dropped, by the end. Default: 0");
  p.option("--auxiliary", w.auxiliary, real(0, 100),
           "In a cell network, the weight of a second head's loss. Default: 0");
  p.option("--loss-gains", w.loss_gains, loss_gains(),
           "A detector's weights of the class, IoU and DFL terms. Default: 4,2.5,0.5");
  p.option("--nms", w.nms_by_class, choice({"agnostic", "class"}),
           "Whether a box hides overlapping ones of any class, or of its own. Default: agnostic");
  p.option("--nms-iou", w.nms_overlap, real(0, 1), "The IoU from which it does. Default: 0.6");
  p.option("--mean", request_.normalisation.mean, reals(0, 1),
           "Of pixels scaled to 0-1. Default: the pretrained weights' or the training images' own");
  p.option("--std", request_.normalisation.std, reals(0.001, 1), "Likewise");
  if (network != Network::pruned) declare_budget(p, w.budget);
  p.option("--limit", request_.limit, whole(2), "Train on only this many images");
  p.option("--seed", w.seed, whole(0, std::numeric_limits<Index>::max()),
           "Of the first weights, the order and the augmentation");
  declare_cache_options(p, request_.cache);
}

TrainRequest TrainOptions::request() const {
  TrainRequest request = request_;
  request.cache = checked_cache_options(parser_, request.cache, request.data);
  return request;
}

std::string TrainOptions::settings_of(const Session& session) const {
  const Recipe& r = session.recipe();
  const Preprocessing& p = session.model().preprocessing;
  const std::optional<std::string>& wished = request_.wishes.model;
  std::string text = fmt::format("data = {}\n", location(request_.data));
  if (network_ == Network::given)
    text += fmt::format("model = {}\n",
                        toml_string(wished ? ModelSource(*wished).absolute_name() : session.model().architecture));
  if (request_.wishes.weights) text += fmt::format("weights = {}\n", location(*request_.wishes.weights));
  text += r.epochs > 0 ? fmt::format("epochs = {}\n", r.epochs) : fmt::format("time = \"{}s\"\n", r.seconds);
  text += fmt::format("size = \"{}x{}\"\nbatch = {}\naugment = \"{}\"\n", p.size.width, p.size.height, r.batch,
                      r.augmentation.to_string());
  text += fmt::format("optimizer = \"{}\"\nlr = {}\nschedule = \"{}\"\nwarmup = {}\n",
                      kOptimizerNames.at(static_cast<int>(r.optimizer.method)), r.schedule.peak,
                      kDecays.at(static_cast<int>(r.schedule.decay)), r.schedule.warmup);
  text += fmt::format("momentum = {}\nweight-decay = {}\nclip = {}\nema = {}\n", r.optimizer.momentum,
                      r.optimizer.weight_decay, r.optimizer.clip_norm, r.average_decay);
  if (r.optimizer.decay_vectors) text += "decay = \"all\"\n";
  if (r.drop_path + r.auxiliary > 0) text += fmt::format("drop-path = {}\nauxiliary = {}\n", r.drop_path, r.auxiliary);
  const std::vector<Task>& tasks = session.model().tasks;
  if (const auto detection = std::ranges::find_if(tasks, &Task::has_boxes); detection != tasks.end()) {
    text += fmt::format("loss-gains = [{}]\n", fmt::join(r.loss_gains, ", "));
    text += fmt::format("nms = \"{}\"\nnms-iou = {}\n", detection->suppression.by_class ? "class" : "agnostic",
                        detection->suppression.overlap);
  } else if (std::ranges::any_of(tasks, &Task::has_classes)) {
    text += fmt::format("label-smoothing = {}\n", r.label_smoothing);
  }
  text += fmt::format("mean = [{}]\nstd = [{}]\n", fmt::join(p.normalisation.mean, ", "),
                      fmt::join(p.normalisation.std, ", "));
  text += fmt::format("seed = {}\n", r.seed);
  if (!session.dataset().has_own_val) text += fmt::format("val-fraction = {}\n", session.model().cut.val_fraction);
  if (request_.limit) text += fmt::format("limit = {}\n", *request_.limit);
  if (!request_.cache.folder.empty()) text += fmt::format("cache = {}\n", location(request_.cache.folder));
  if (const auto target = parser_.word_of("--target")) text += fmt::format("target = {}\n", location(*target));
  // What is left open here is the data's or the machine's to decide.
  return text + parser_.settings_of({"tasks", "group", "max-params", "max-macs", "max-latency", "max-memory",
                                     "data-memory", "threads", "device", "precision", "isa"});
}

}  // namespace shohin::cli
