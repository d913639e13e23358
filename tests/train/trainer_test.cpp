#include "shohin/train/trainer.h"

#include "shohin/nn/layers.h"
#include "shohin/train/network_choice.h"
#include "support/checks.h"

namespace shohin::test {
namespace {

const Preprocessing kOnePixel{{1, 1}, 1, {{0.5F}, {0.5F}}};

/// Dark images of one class and bright ones of the other.
ImageCache dark_and_bright(Index bright_label, int count = 64) {
  Samples samples;
  for (int i = 0; i < count; ++i) {
    samples.push_back({.image = {{1, 1}, 1, {static_cast<std::uint8_t>(i % 2 * 255)}},
                       .labels = {static_cast<float>(i % 2 == 1 ? bright_label : 1 - bright_label)}});
  }
  return {samples, kOnePixel};
}

/// Calls bright images class 0, with a margin.
Model confident_model() {
  const Tensor x = input("x", {1, 1, 1, 1});
  return {
      "", {{x}, {linear(reshape(x, {0, 1}), Parameter("w", {2, 1}, {1, -1}))}}, kOnePixel, {{.classes = {"a", "b"}}}};
}

double accuracy(const Model& model, const ImageCache& images) { return score(model, images, open_cpu()).merit(); }

struct Log final : Observer {
  void on_step(const Progress& p) override { steps.push_back(p); }
  void on_epoch(const Progress&, const std::optional<Scores>&, bool was_kept) override { kept.push_back(was_kept); }

  std::vector<Progress> steps;
  std::vector<bool> kept;
};

const Recipe kRecipe{.epochs = 10, .batch = 16, .schedule = {.peak = 0.1F}};

TEST_CASE("training learns, over the steps and rates of its recipe") {
  const Model model = confident_model();
  const ImageCache images = dark_and_bright(1);
  CHECK(accuracy(model, images) == 0);
  Log log;
  train(model, {images, dark_and_bright(1, 0)}, kRecipe, open_cpu(), log);
  CHECK(accuracy(model, images) == 1);
  REQUIRE(log.steps.size() == 40);
  CHECK(log.kept.size() == 10);
  CHECK(log.steps.front().rate > 0.099);
  CHECK(log.steps.back().rate < 0.001);
  CHECK(log.steps.back().fraction == 1);
}

TEST_CASE("a run that gets clearly worse on val ends with its earlier weights") {
  const Model model = confident_model();
  const ImageCache val = dark_and_bright(0, 16);
  Log log;
  train(model, {dark_and_bright(1), val}, kRecipe, open_cpu(), log);
  CHECK(log.kept.front());
  CHECK_FALSE(log.kept.back());
  CHECK(accuracy(model, val) == 1);
}

TEST_CASE("a short run ends with the statistics of its last weights") {
  Model model = confident_model();
  const Parameter mean("mean", {2}, {0, 0}, Parameter::Kind::state);
  const Parameter variance("variance", {2}, {1, 1}, Parameter::Kind::state);
  const Parameter bias("bias", {2}, {0, 0});
  const Tensor logits = model.network.outputs[0] * 0 + reshape(bias, {1, 2});
  const Tensor normalised = batch_norm(logits, {constant({2}, {1, 1}), constant({2}, {0, 0}), mean, variance});
  model.network.outputs[0] = logits + normalised * 0;
  const ImageCache images(Samples(16, {.image = {{1, 1}, 1, {9}}, .labels = {1}}), kOnePixel);
  Observer silent;
  train(model, {images, images}, kRecipe, open_cpu(), silent);
  REQUIRE(bias.read()[1] > 0.1);
  CHECK(error_of(mean.read(), bias.read()) < 1e-5);
}

TEST_CASE("with a moving average the model ends as the average, which lags") {
  const auto final_weight = [](float decay) {
    const Model model = confident_model();
    Recipe recipe = kRecipe;
    recipe.average_decay = decay;
    Observer silent;
    train(model, {dark_and_bright(1), dark_and_bright(1, 0)}, recipe, open_cpu(), silent);
    return model.network.parameters()[0].read()[0];
  };
  CHECK(final_weight(0.99F) > final_weight(0) + 0.2);
  CHECK(final_weight(0.99F) < 0.5);
}

TEST_CASE("after a few steps batch norm's statistics are the data's, not its starting values") {
  const Scope s;
  Model model = confident_model();
  const Tensor x = model.network.inputs[0];
  model.network.outputs = {linear(s / "out", batch_norm(s / "bn", reshape(x, {0, 1}) * 0.01F), 2)};
  Observer silent;
  train(model, {dark_and_bright(1), dark_and_bright(1, 0)}, {.epochs = 1, .batch = 64}, open_cpu(), silent);
  CHECK((s / "bn").parameters()[2].read()[0] * 1e4 == doctest::Approx(64.0 / 63).epsilon(1e-3));
}

TEST_CASE("a loss that is not finite stops the run and says why") {
  const Model model = confident_model();
  model.network.parameters()[0].write({3e38F, -3e38F});
  Observer silent;
  CHECK_THROWS_WITH(train(model, {dark_and_bright(1), dark_and_bright(1)}, kRecipe, open_cpu(), silent),
                    doctest::Contains("the loss became"));
}

TEST_CASE("a run that goes on from a checkpoint at any step ends with the bits of an unbroken one") {
  const ImageCache images = dark_and_bright(1);
  const ImageCache val = dark_and_bright(0, 16);  // So that the result is an early epoch's, and not the last step's.
  const Recipe recipe{.epochs = 3, .batch = 16, .schedule = {.peak = 0.5F}, .average_decay = 0.5F};
  const ScratchFolder folder;
  Observer silent;
  const auto run = [&](Index steps_at_a_time) {
    for (bool first = true;; first = false) {
      const Scope s;
      Model model = confident_model();
      const Tensor features = batch_norm(s / "bn", linear(s / "in", model.network.outputs[0], 8));
      model.network.outputs[0] = model.network.outputs[0] * 8 + linear(s / "out", dropout(s, features, 0.5F), 2);
      Trainer trainer(model, {images, val}, recipe, open_cpu({.threads = 1}));
      if (!first) trainer.resume(load_checkpoint(folder / "checkpoint"));
      for (Index i = 0; i < steps_at_a_time && !trainer.finished(); ++i) trainer.step(silent);
      save_checkpoint(trainer.state(), folder / "checkpoint");
      if (trainer.finished()) return trainer.state();
    }
  };
  const RunState unbroken = run(100);
  REQUIRE(unbroken.epochs.front().val[0] > unbroken.epochs.back().val[0]);
  for (const Index steps : {1, 5}) {
    const RunState resumed = run(steps);
    CHECK(resumed.present == unbroken.present);
    CHECK(resumed.kept == unbroken.kept);
    CHECK(resumed.epochs[1].losses == unbroken.epochs[1].losses);
  }
  const Model model = confident_model();
  check_refused([&] { Trainer(model, {images, images}, recipe, open_cpu()).resume(unbroken); }, "have changed");
}

TEST_CASE("more time buys a wider network, and photos are shrunk with their proportions") {
  const Circumstances c{.images = 50'000, .survey = {{32, 32}, 3}, .may_flip = false, .macs_per_second = 1e11};
  CHECK(choose_network({.seconds = 10}, c).name == "resnet9:0.125");
  CHECK(choose_network({.seconds = 1e5}, c).name == "resnet9");
  CHECK(choose_network({.size = ImageSize{128, 96}}, c).name.starts_with("resnet18"));
  CHECK(choose_network({}, c).size == ImageSize{32, 32});
  CHECK(choose_network({}, {.images = 100, .survey = {{4032, 3024}, 3}}).size == ImageSize{128, 96});
}

TEST_CASE("fine-tuning enlarges small images as far as the budget allows, and never past the network's own size") {
  const auto side_for = [](Index images, Index side) {
    return choose_tuning_size({}, {.images = images, .survey = {{side, side}, 3}}, {224, 224}, 1'800'000'000).width;
  };
  CHECK(side_for(1000, 32) == 160);
  CHECK(side_for(200, 3000) == 224);
  CHECK(side_for(50'000, 3000) == 64);
}

TEST_CASE("fine-tuning is short, and its rate follows the size of the weights and the lack of batch norm") {
  Circumstances c{.images = 1000, .survey = {{32, 32}, 3}, .weight_scale = 0.02};
  const Recipe scratch = choose_recipe({}, c, {32, 32}, 1000);
  c.new_head = {Parameter("head", {1}, {0})};
  const Recipe tuning = choose_recipe({}, c, {32, 32}, 1000);
  c.has_batch_norm = false;
  CHECK(tuning.epochs < scratch.epochs);
  CHECK(tuning.schedule.peak == 3e-4F);
  CHECK(tuning.optimizer.weight_decay < scratch.optimizer.weight_decay);
  CHECK(tuning.optimizer.rate_factors.at("head") > 1);
  CHECK(choose_recipe({}, c, {32, 32}, 1000).schedule.peak == 4e-5F);
}

TEST_CASE("a recipe flips only known sets, and what the user gives wins") {
  Circumstances c{.images = 20, .survey = {{32, 32}, 3}, .may_flip = false};
  CHECK_FALSE(choose_recipe({}, c, {32, 32}, 1000).augmentation.flip);
  CHECK(choose_recipe({}, c, {32, 32}, 1000).batch == 16);
  c.may_flip = true;
  CHECK(choose_recipe({}, c, {32, 32}, 1000).augmentation.flip);
  CHECK(
      choose_recipe({}, {.images = 20, .tasks = {{.kind = Task::Kind::regression}}}, {32, 32}, 1).augmentation.shift ==
      0);
  const Recipe given =
      choose_recipe({.epochs = 3, .batch = 7, .rate = 0.5F, .augmentation = Augmentation{}}, c, {32, 32}, 1000);
  CHECK(Shape{given.epochs, given.batch} == Shape{3, 7});
  CHECK(given.schedule.peak == 0.5F);
  CHECK(given.augmentation.to_string() == "none");
}

}  // namespace
}  // namespace shohin::test
