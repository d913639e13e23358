#include "shohin/nas/workshop.h"

#include "shohin/model/json.h"

namespace shohin {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kCostFile = "cost.json";
SearchCost load_cost(const fs::path& path) {
  if (!fs::exists(path)) return {.energy = {.basis = Energy::Basis::measured}};
  return read_json_file(path, [](const Json& json) {
    const auto basis = std::min(json.at("basis").get<Energy::Basis>(), Energy::Basis::measured);
    return SearchCost{json.at("seconds"), {basis, json.at("joules"), json.at("source")}};
  });
}

}  // namespace

Workshop::Workshop(const Session& session, const RunFolder& folder, SearchObserver& observer,
                   std::function<bool()> should_stop, const EnergyOptions& energy)
    : session_(session),
      folder_(folder),
      observer_(observer),
      should_stop_(std::move(should_stop)),
      meter_(energy),
      earlier_(load_cost(place() / kCostFile)) {}

double Workshop::train(const std::string& name, const Model& model, const Recipe& recipe, Index images_to_score,
                       const std::function<void()>& between_steps) {
  const ImageCache images = session_.images(kTrain).with_tasks(model.tasks);
  const ImageCache no_val({}, model.preprocessing, model.tasks);
  Trainer trainer(model, {images, no_val, images_to_score}, recipe, session_.device());
  const fs::path checkpoint = checkpoint_of(name);
  if (fs::exists(checkpoint)) trainer.resume(load_checkpoint(checkpoint));
  const auto save = [&] {
    RunState state = trainer.state();
    if (trainer.finished()) state.present.clear();
    fs::create_directory(place());
    save_checkpoint(state, checkpoint);
    if (session_.ranks().leads()) save_cost();
  };
  if (!trainer.finished()) {
    const auto stops = [&] { return between_steps(), should_stop_(); };
    if (!train_and_save(trainer, observer_, stops, save)) throw SearchStopped();
    if (trainer.ranks().leads()) save();
  }
  trainer.keep_result();
  return trainer.epochs().back().seconds;
}

Scores Workshop::validate(const Model& model) const {
  return score(model, session_.images(kVal).with_tasks(model.tasks), session_.device());
}

bool Workshop::decide_once(const std::string& question, const std::function<bool()>& decide) {
  return session_.ranks().decided([&] { return recall_or_decide(question, decide) ? 1 : 0; }) == 1;
}

bool Workshop::recall_or_decide(const std::string& question, const std::function<bool()>& decide) const {
  const fs::path file = place() / "decisions.json";
  std::map<std::string, bool> answers;
  if (fs::exists(file)) read_json_file(file, [&](const Json& json) { json.get_to(answers); });
  if (answers.contains(question)) return answers[question];
  answers[question] = decide();
  fs::create_directory(place());
  write_file_atomically(file, to_text(answers));
  return answers[question];
}

SearchCost Workshop::cost() const {
  Energy energy = meter_.read();
  // A sum is only as good as its worst part.
  if (earlier_.energy.basis < energy.basis) energy = {earlier_.energy.basis, energy.joules, earlier_.energy.source};
  energy.joules += earlier_.energy.joules;
  return {earlier_.seconds + clock_.seconds(), energy};
}

SearchCost Workshop::save_cost() const {
  const SearchCost now = cost();
  const Energy& e = now.energy;
  write_file_atomically(
      place() / kCostFile,
      to_text({{"seconds", now.seconds}, {"basis", e.basis}, {"joules", e.joules}, {"source", e.source}}));
  return now;
}

SearchCost Workshop::finish() const {
  if (!session_.ranks().leads()) return cost();
  fs::create_directory(place());
  const SearchCost total = save_cost();
  for (const fs::directory_entry& entry : fs::directory_iterator(place())) {
    if (entry.path().filename() != kCostFile) fs::remove(entry);
  }
  return total;
}

}  // namespace shohin
