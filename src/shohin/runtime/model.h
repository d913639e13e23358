// The handle behind `shohin_model`.
#pragma once

#include "shohin/model/deployed_model.h"
#include "shohin/runtime/shohin.h"

struct shohin_model {  // NOLINT(readability-identifier-naming)
  std::shared_ptr<const shohin::DeployedModel> deployed;

  // The model's description as C structs, which point into each other and into `deployed`.
  std::vector<std::vector<const char*>> classes;
  std::vector<shohin_task> tasks;
  std::vector<const shohin_task*> task_pointers;
  shohin_model_info info{};
};
