// --out and --resume, and the life of a run's folder in a command that trains.
#pragma once

#include "shohin/cli/train_options.h"

namespace shohin::cli {

class RunPlace {
 public:
  /// Declares the options.
  explicit RunPlace(Parser&);

  /// After parsing, and before the data is read.
  void check(TrainRequest&);
  bool resumes_with(std::string_view file) const { return folder_ && folder_->has(file); }
  /// Prints what the session will do, and makes the folder unless it is resumed. From here on signals are only noted.
  RunFolder& begin(const Session&, const std::string& settings);
  /// Trains the session's model and returns its scores, unless a signal stops it. Other ranks than the first get none,
  /// and are done.
  std::optional<Evaluation> train(Session&);
  /// Says how to go on, and ends as the signal would have.
  [[noreturn]] void stop() const;

 private:
  const Parser& parser_;
  std::string out_, resume_;
  std::optional<RunFolder> folder_;
};

}  // namespace shohin::cli
