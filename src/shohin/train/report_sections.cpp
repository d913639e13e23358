#include "shohin/train/report_sections.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "shohin/datasets/batcher.h"
#include "shohin/datasets/depiction.h"
#include "shohin/ops/elementwise.h"
#include "shohin/report/chart.h"
#include "shohin/report/drawing.h"
#include "shohin/report/numbers.h"
#include "shohin/report/page.h"
#include "shohin/train/box_sections.h"
#include "shohin/train/labelled_batch.h"

namespace shohin {
namespace {

using Verdict = TaskScore::Verdict;

template <class Read>
Series by_epoch(std::string name, const std::vector<EpochRecord>& epochs, Read read) {
  constexpr std::size_t kMostPoints = 1000;
  Series series{std::move(name)};
  for (std::size_t i = 0; i < epochs.size(); ++i) {
    const double value = read(epochs[i]);
    const bool due = series.points.size() * epochs.size() <= i * kMostPoints || i + 1 == epochs.size();
    if (due && !std::isnan(value)) series.points.push_back({static_cast<double>(i + 1), value});
  }
  return series;
}

/// All the classes in their order or, of very many, those with the most mistakes.
std::vector<Index> classes_to_show(const std::vector<ClassTally>& tallies, std::size_t most) {
  std::vector<Index> shown(tallies.size());
  std::iota(shown.begin(), shown.end(), 0);
  const auto mistakes = [&](Index i) { return tallies[i].labelled + tallies[i].answered - 2 * tallies[i].correct; };
  std::ranges::sort(shown, {}, [&](Index i) { return std::pair(-mistakes(i), i); });
  shown.resize(std::min(most, shown.size()));
  std::ranges::sort(shown);
  return shown;
}

Html bar_unless_nan(double share) { return std::isnan(share) ? Html() : share_bar(share); }

Html class_table(const TaskScore& score, std::size_t most) {
  const Task& task = score.task();
  const std::vector<ClassTally> tallies = score.classes();
  TableRows rows{{"class", task.is_dense() ? "pixels" : "images", "recall", "precision"}};
  if (task.is_dense()) rows[0].emplace_back("IoU");
  for (const Index i : classes_to_show(tallies, most)) {
    const ClassTally& tally = tallies[i];
    rows.push_back(
        {task.classes[i], grouped(tally.labelled), bar_unless_nan(tally.recall()), bar_unless_nan(tally.precision())});
    if (!task.is_dense()) continue;
    rows.back().push_back(bar_unless_nan(tally.iou()));
    rows.back()[0] = Html::format(R"(<span style="color: #{}">&#9632;</span> {})",
                                  fmt::format("{:02x}", fmt::join(class_colour(i), "")), task.classes[i]);
  }
  return table(rows);
}

Html confusion_matrix(const TaskScore& score, std::size_t most) {
  const std::vector<Index> shown = classes_to_show(score.classes(), most);
  std::vector<std::string> names;
  std::vector<std::vector<Index>> counts;
  for (const Index label : shown) {
    names.push_back(score.task().classes[label]);
    counts.emplace_back();
    for (const Index answer : shown) {
      const auto cell = score.confusion().find({label, answer});
      counts.back().push_back(cell == score.confusion().end() ? 0 : cell->second);
    }
  }
  return matrix(names, counts);
}

Html class_section(const TaskScore& score) {
  constexpr std::size_t kMostInTable = 200;
  constexpr std::size_t kMostInMatrix = 30;
  std::string note = "In the confusion matrix, each row is a label and each column an answer.";
  const std::size_t classes = score.task().classes.size();
  if (classes > kMostInMatrix) note += fmt::format(" It has the {} classes with the most mistakes", kMostInMatrix);
  if (classes > kMostInTable) note += fmt::format(", and the table the {}", kMostInTable);
  if (classes > kMostInMatrix) note += '.';
  return section(score.task().name + ": classes", note,
                 side_by_side(class_table(score, kMostInTable) += confusion_matrix(score, kMostInMatrix)));
}

Html value_section(const TaskScore& score) {
  constexpr std::size_t kMostDots = 1500;
  const std::vector<Verdict>& verdicts = score.verdicts();
  Series dots{.joined = false};
  for (std::size_t i = 0; i < verdicts.size(); i += 1 + verdicts.size() / kMostDots)
    dots.points.push_back({verdicts[i].label, verdicts[i].answer});
  const auto [low, high] = std::ranges::minmax(verdicts, {}, &Verdict::label);
  const Series exact{"no error", {{low.label, low.label}, {high.label, high.label}}};
  return section(score.task().name + ": values", "", draw({"Answers", "label", {dots, exact}}));
}

std::vector<Verdict> worst_of(const TaskScore& score) {
  std::vector<Verdict> worst = score.verdicts();
  std::erase_if(worst, [](const Verdict& v) { return v.error == 0; });
  std::ranges::sort(worst, std::greater(), [](const Verdict& v) { return std::tuple(v.error, v.score, v.image); });
  worst.resize(std::min<std::size_t>(worst.size(), score.task().is_dense() || score.task().has_boxes() ? 4 : 14));
  return worst;
}

Html caption_of(const Task& task, const Verdict& v, const Sample& sample) {
  const std::string name = std::filesystem::path(sample.file).filename();
  const Html file = Html::format(R"(<div title="{}">{}</div>)", sample.file, name);
  if (task.has_boxes()) return Html::format("<b>{:g}</b> false or missed{}", v.error, file);
  if (task.is_dense() && task.has_classes()) return Html::format("<b>{:.1f}%</b> wrong{}", 100 * v.error, file);
  if (task.is_dense()) return Html::format("off by <b>{:.4g}</b>{}", v.error, file);
  if (!task.has_classes()) return Html::format("<b>{:.4g}</b> for <b>{:g}</b>{}", v.answer, v.label, file);
  return Html::format("<b>{}</b> ({:.0f}%) for <b>{}</b>{}", label_text(task, v.answer), 100 * v.score,
                      label_text(task, v.label), file);
}

}  // namespace

Html summary_section(const Evaluation& evaluation) {
  const TableRows rows = cells_of(summary_rows(evaluation.scores));
  return section("Scores on " + evaluation.split,
                 "The baseline gives every image one answer: the commonest class, or the median value.",
                 table(rows, 2));
}

Html curves_section(const std::vector<Task>& tasks, const std::vector<EpochRecord>& epochs) {
  Chart losses{"Training loss", "epoch"};
  const std::vector<std::string> names = loss_names(tasks);
  for (std::size_t i = 0; i < names.size(); ++i)
    losses.series.push_back(by_epoch(names.size() > 1 ? names[i] : "", epochs, [i](auto& e) { return e.losses[i]; }));
  Html scores;
  for (std::size_t t = 0; t < tasks.size(); ++t) {
    const std::string& name = tasks[t].name;
    const Series val = by_epoch("", epochs, [t](auto& e) { return e.val[t]; });
    if (!val.points.empty())
      scores += draw({fmt::format("{}: {} on val", name, main_metric(tasks[t])), "epoch", {val}});
  }
  Html charts = draw(losses) += scores;
  charts += draw({"Learning rate", "epoch", {by_epoch("", epochs, [](auto& e) { return e.rate; })}});
  return section("Curves", "", side_by_side(charts));
}

Html task_sections(const Model& model, const Scores& scores, const ImageCache& images, const Samples& samples,
                   const DevicePtr& device) {
  std::optional<Predictor> predictor;  // Scores do not keep dense answers.
  Html sections;
  for (std::size_t t = 0; t < scores.tasks.size(); ++t) {
    const Task& task = model.tasks[t];
    const TaskScore& score = scores.tasks[t];
    if (score.verdicts().empty()) continue;
    if (task.has_classes()) sections += task.has_boxes() ? box_class_section(score) : class_section(score);
    if (task.kind == Task::Kind::regression) sections += value_section(score);
    Html figures;
    for (const Verdict& verdict : worst_of(score)) {
      std::vector<Image> pictures{images.image(verdict.image)};
      if (!predictor && (task.is_dense() || task.has_boxes())) predictor.emplace(model, device, 1);
      if (task.has_boxes()) {
        pictures = box_pictures(task, images, verdict.image, predictor.value().predict(pictures[0].pixels)[0][t]);
      } else if (task.is_dense()) {
        const std::vector<float> labels = images.labels(verdict.image, t);
        pictures.push_back(depict(task, pictures[0], labels, labels));
        pictures.push_back(
            depict(task, pictures[0], predictor.value().predict(pictures[0].pixels)[0][t].values, labels));
      }
      figures += figure(pictures, caption_of(task, verdict, samples[verdict.image]));
    }
    const char* note = figures.markup().empty() ? "There are none."
                       : task.is_dense() || task.has_boxes()
                           ? "Each image, its label and the answer."
                           : "Each answer, for its label. A sure mistake is often a wrong label.";
    sections += section(task.name + ": worst mistakes", note, side_by_side(figures));
  }
  return sections;
}

Html augmentation_section(const Model& model, const ImageCache& train, const Recipe& recipe, const DevicePtr& device) {
  const bool dense = std::ranges::any_of(model.tasks, [](const Task& t) { return t.is_dense() || t.has_boxes(); });
  const Index count = std::min<Index>(dense ? 4 : 14, train.size());
  Batcher batcher(train, count, recipe.augmentation, recipe.seed);
  const Batch& batch = batcher.at(0);
  const LabelledBatch inputs(model.preprocessing, model.tasks, batcher.form());
  const auto& [mean, std] = model.preprocessing.normalisation;
  const Shape per_channel{1, model.preprocessing.channels, 1, 1};
  Tensors shown{inputs.images() * constant(per_channel, std) + constant(per_channel, mean)};
  // 0 / 0 makes a missing label NaN again.
  for (std::size_t t = 0; t < model.tasks.size(); ++t) {
    const auto& [values, known] = inputs.labels(t);
    shown.push_back(known ? values * known / known : values);
  }
  Plan plan = compile(device, shown);
  inputs.feed(plan, batch);
  plan.run();

  Html figures;
  for (Index i = 0; i < count; ++i) {
    const auto of_image = [&](const Tensor& all) {
      const std::vector<float> values = plan.get(all);
      const Index each = all.elements() / count;
      return std::vector(values.begin() + i * each, values.begin() + (i + 1) * each);
    };
    std::vector<Image> pictures{picture_of(of_image(shown[0]), train.image_size(), 0, 1)};
    std::vector<std::string> words;
    for (std::size_t t = 1; const Task& task : model.tasks) {
      const std::vector<float> labels = of_image(shown[t++]);
      if (task.is_dense()) pictures.push_back(depict(task, pictures[0], labels, labels));
      if (task.has_boxes()) pictures[0] = with_boxes(pictures[0], batch.boxes[i], task);
      if (!task.is_dense() && !task.has_boxes() && is_known(labels[0])) words.push_back(label_text(task, labels[0]));
    }
    figures += figure(pictures, fmt::format("{}", fmt::join(words, ", ")));
  }
  return section("Training images",
                 "As the network gets them, with the augmentation " + recipe.augmentation.to_string() + ".",
                 side_by_side(figures));
}

}  // namespace shohin
