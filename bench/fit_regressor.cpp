// Fits one regressor, for regressors.py. It reads a JSON object {kind, seed, features, targets, rows} from standard
// input, where the first `rows` are fitted, and prints the predictions for all rows, the errors on the others, and the
// time.
#include <algorithm>
#include <ctime>
#include <iostream>
#include <nlohmann/json.hpp>

#include "shohin/nas/regression.h"

using namespace shohin;

int main() try {
  const auto job = nlohmann::json::parse(std::cin);
  const Examples all{job.at("features"), job.at("targets")};
  const std::size_t rows = job.at("rows");
  Examples fitted = all;
  fitted.features.resize(rows);
  fitted.targets.resize(rows);
  const auto kind = std::ranges::find(kRegressorNames, job.at("kind").get<std::string>()) - kRegressorNames.begin();

  const std::clock_t start = std::clock();
  const Regressor predict = fit(static_cast<RegressorKind>(kind), fitted, job.at("seed"));
  const double seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  std::vector<double> predictions;
  for (const auto& features : all.features) predictions.push_back(predict(features));
  const auto [mae, mse, rmse, r2] =
      errors_of(std::span(all.targets).subspan(rows), std::span(predictions).subspan(rows));
  std::cout << nlohmann::json{{"predictions", predictions}, {"errors", {mae, mse, rmse, r2}}, {"seconds", seconds}};
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
