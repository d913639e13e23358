#include "shohin/train/evaluation.h"

#include <fmt/format.h>

#include <algorithm>

#include "shohin/model/json.h"
#include "shohin/report/numbers.h"
#include "shohin/train/coco_results.h"

namespace shohin {
namespace {

Json json_of(const TaskScore& score) {
  const Metric baseline = score.baseline();
  Json json{{"images", score.verdicts().size()}, {fmt::format("baseline_{}", baseline.name), baseline.value}};
  for (const Metric& metric : score.metrics()) json[std::string(metric.name)] = metric.value;
  for (std::size_t i = 0; const ClassTally& tally : score.classes()) {
    const std::string& name = score.task().classes[i++];
    if (score.task().has_boxes()) {
      if (tally.labelled > 0) json["ap50"][name] = score.boxes().average_precision(static_cast<Index>(i) - 1);
      continue;
    }
    if (tally.labelled > 0) json["recall"][name] = tally.recall();
    if (tally.labelled + tally.answered > 0 && score.task().is_dense()) json["iou"][name] = tally.iou();
  }
  return json;
}

}  // namespace

Split most_independent(const Dataset& dataset) {
  return !dataset.splits[kTest].empty() ? kTest : !dataset.splits[kVal].empty() ? kVal : kTrain;
}

Dataset open_for_scoring(const Model& model, const std::string& location, std::string_view split, int threads) {
  Dataset dataset = open_dataset(location, model.tasks, model.cut, threads);
  std::size_t all = 0;
  for (const Samples& samples : dataset.splits) all += samples.size();
  const std::size_t scored = dataset.splits[most_independent(dataset)].size();
  if (split.empty() && !dataset.is_split && scored < all) {
    dataset.problems.note({location},
                          "it has no splits, so it is cut as for training, and {} of its {} images are scored. If the "
                          "model has seen none of them, give --split all",
                          scored, all);
  }
  return dataset;
}

Evaluation evaluate(const Model& model, Dataset dataset, std::string split, const DevicePtr& device,
                    const CacheOptions& cache, const std::filesystem::path& coco_file) {
  if (split.empty()) split = kSplitNames.at(most_independent(dataset));
  Samples samples;
  for (const Split s : {kTrain, kVal, kTest}) {
    if (split == kAllSplits || split == kSplitNames.at(s))
      std::ranges::move(dataset.splits[s], std::back_inserter(samples));
  }
  if (samples.empty()) throw InputError("the data has no {} split", split);
  Predictor predictor(model, device, std::ssize(samples));
  CocoResults results(dataset);
  const auto note = [&](Index i, const std::vector<Answer>& answers) {
    for (const Answer& answer : answers) results.add(samples[i], i, answer.boxes);
  };
  Evaluation evaluation{split, score(predictor, ImageCache(samples, model.preprocessing, model.tasks, cache),
                                     coco_file.empty() ? AnswerTaker() : note)};
  if (!coco_file.empty()) write_file_atomically(coco_file, results.text());
  return evaluation;
}

std::string to_json(const Evaluation& evaluation) {
  Json metrics = Json::object();
  for (const TaskScore& score : evaluation.scores.tasks) {
    if (!score.verdicts().empty()) metrics[score.task().name] = json_of(score);
  }
  return to_text({{"split", evaluation.split}, {"images", evaluation.scores.images}, {"metrics", metrics}});
}

std::vector<std::vector<std::string>> summary_rows(const Scores& scores) {
  std::vector<std::vector<std::string>> rows{{"task", "metric", "score", "baseline", "images"}};
  for (const TaskScore& score : scores.tasks) {
    const std::string images = grouped(score.verdicts().size());
    if (score.verdicts().empty()) {
      rows.push_back({score.task().name, std::string(main_metric(score.task())), "", "", images});
      continue;
    }
    const Metric baseline = score.baseline();
    for (const Metric& metric : score.metrics()) {
      rows.push_back({score.task().name, std::string(metric.name), metric.to_string(),
                      metric.name == baseline.name ? baseline.to_string() : "", images});
    }
  }
  return rows;
}

}  // namespace shohin
