// Trials tables, and what is measured and predicted for them.
#include "shohin/nas/branches/gain_predictor.h"
#include "shohin/nas/branches/trial_table.h"
#include "shohin/nas/footprint.h"
#include "shohin/nn/head.h"
#include "shohin/nn/zoo.h"
#include "support/checks.h"

namespace shohin::test {
namespace {

/// Rivals at three depths, whose gain is `slope` times what they do not share. Their last feature tells the slope.
void add_rivals(std::vector<BranchTrial>& trials, const std::string& dataset, double slope) {
  for (const Index layers : {0, 1, 2}) {
    BranchTrial& trial = trials.emplace_back(BranchTrial{dataset, "search", "=task", "a, b", "", layers});
    trial.features[BranchTrial::kDepth] = static_cast<double>(layers) / 2;
    trial.features.back() = slope;
    trial.rounds = 1;
    trial.accuracy = 0.5;
    trial.gain = slope * (1 - trial.depth());
  }
}

TEST_CASE("a trials table reads back as written, also once a spreadsheet has saved it") {
  std::vector<BranchTrial> trials;
  add_rivals(trials, "faces", 0.25);
  const std::string text = to_csv(trials, 0.1);
  CHECK(text.find(",'=task,") != std::string::npos);
  const ScratchFolder folder;
  CHECK(read_trials(folder.write("plain.csv", text))[0].task == "=task");
  CHECK(to_csv(read_trials(folder / "plain.csv"), 0.1) == text);

  for (BranchTrial& trial : trials) trial.parent = "a";
  std::string german = to_csv(trials, 0.1);
  std::ranges::replace(german, ',', ';');
  std::ranges::replace(german, '.', ',');
  german[0] = 'D';
  CHECK(to_csv(read_trials(folder.write("german.csv", "My trials\r\n\r\n" + german)), 0.1) == to_csv(trials, 0.1));

  check_refused([&] { read_trials(folder.write("other.csv", "a,b\n1,2\n")); }, "no column 'dataset'");
  check_refused([&] { read_trials(folder.write("cut.csv", text + "faces,search,task\n")); }, "cut.csv:5");
}

TEST_CASE("regret is the goodness that a choice gives away on a dataset that it has not seen") {
  std::vector<BranchTrial> trials;
  for (const auto& [dataset, slope] : {std::pair{"a", 0.0}, {"b", 0.0}, {"c", 0.5}, {"d", 0.5}})
    add_rivals(trials, dataset, slope);
  const std::vector<PredictorScore> scores = score_predictors(trials, 0.2);
  const auto regret = [&](const std::string& name) {
    return std::ranges::find(scores, name, &PredictorScore::name)->regret;
  };
  // The goodness is 0, 0.1 and 0.2 in two sets, and 0.4, 0.3 and 0.2 in the others.
  CHECK(regret("last") == doctest::Approx(0.1));
  CHECK(regret("random") == doctest::Approx(0.1));
  CHECK(regret("tree") == 0);

  trials.resize(9);  // Nothing but "c" itself now shows a gain.
  CHECK(score_predictors(trials, 0.2)[0].regrets.at("c") == doctest::Approx(0.2));
  check_refused([&] { fit_gain(RegressorKind::tree, trials, {"A", "b", "c"}); }, "another dataset");
}

TEST_CASE("the built-in predictor expects more from an early branch where tasks need different colours") {
  const std::vector<BranchTrial> trials = shipped_trials();
  const Regressor gain = fit_gain(RegressorKind::boosting, trials, {});
  auto features = std::ranges::min(trials, {}, &BranchTrial::depth).features;
  const auto at_overlap = [&](double overlap) { return features.back() = overlap, gain(features); };
  CHECK(at_overlap(0) > at_overlap(1) + 0.05);
}

TEST_CASE("tasks that read the same colour overlap and agree, and those that read different ones do not") {
  const std::vector<Task> tasks{
      {"red", {"dark", "light"}}, {"redness", {}, Task::Kind::regression}, {"blue", {"dark", "light"}}};
  Random random(0, "colours");
  Samples samples(512);
  for (Sample& sample : samples) {
    const auto red = static_cast<std::uint8_t>(random.integer(0, 255));
    const auto blue = static_cast<std::uint8_t>(random.integer(0, 255));
    sample.image = {{8, 8}, 3};
    for (int i = 0; i < 64; ++i) sample.image.pixels.insert(sample.image.pixels.end(), {red, 0, blue});
    sample.labels = {red > 127 ? 1.0F : 0.0F, static_cast<float>(red), blue > 127 ? 1.0F : 0.0F};
  }
  const Preprocessing preprocessing{{8, 8}, 3, {{0.5F, 0.5F, 0.5F}, {0.5F, 0.5F, 0.5F}}};
  const ImageCache images(samples, preprocessing, tasks);
  const auto [places, colours] = evidence_overlaps(tasks, images);
  CHECK(colours[1][0] > 0.95);
  CHECK(colours[2][0] < 0.2);
  CHECK(places[2][0] > 0.95);

  Model model{"",
              with_new_heads(find_in_zoo("resnet9:0.1").value().build(3, 8, 8, 2), {tasks[0], tasks[2]}, 0),
              preprocessing,
              {tasks[0], tasks[2], tasks[0]}};
  model.network.outputs.push_back(model.network.outputs[0]);
  const TaskPairs agreements = gradient_agreements(model, images.with_tasks(model.tasks), {.batch = 32}, open_cpu({1}));
  CHECK(agreements[2][0] == doctest::Approx(1));
  CHECK(std::abs(agreements[1][0]) < 0.8);
}

TEST_CASE("a footprint follows the two equations, and gives no figure without an energy") {
  const Footprint known({3600, {Energy::Basis::estimated, 100 * 3600}}, {.pue = 1.5, .co2_per_kwh = 0.4});
  CHECK(known.kwh.value() == doctest::Approx(0.15));
  CHECK(known.co2_kg.value() == doctest::Approx(0.06));
  const Footprint unknown({3600}, {});
  CHECK(!unknown.kwh);
  CHECK(unknown.description().back().second == "unavailable");
}

}  // namespace
}  // namespace shohin::test
