// Work whose elements are independent. Much of it is tiny, such as packing or updating each of a network's hundreds of
// weights, and a launch would cost more than the work. So tasks of one kind share launches wherever their order allows.
#pragma once

#include <algorithm>

#include "shohin/kernels/cuda/intrinsics.cuh"

namespace shohin::kernels::cuda {

template <class Task>
struct TaskList {
  static constexpr int kMost = 64;
  static constexpr int kCapacity = std::min<int>(kMost, (kMaxArgumentBytes - 8) / (sizeof(Task) + 8));

  int count;
  int first_blocks[kCapacity], sizes[kCapacity];
  Task tasks[kCapacity];
};

template <class Task>
__global__ void __launch_bounds__(kMaxThreads, 4) run_tasks(const TaskList<Task> __grid_constant__ list) {
  int task = 0;
  SHOHIN_UNROLL for (int step = TaskList<Task>::kMost / 2; step > 0; step /= 2) {
    if (task + step < list.count && list.first_blocks[task + step] <= block_index()) task += step;
  }
  const int i = (block_index() - list.first_blocks[task]) * kMaxThreads + thread_index();
  if (i < list.sizes[task]) compute(list.tasks[task], i);
}

/// Has `compute(task, i)` called for each i below `size`, by neighbouring lanes for neighbouring i.
template <class Task>
void add_task(Recorder& recorder, const Task& task, Index size, const Footprint& footprint) {
  using List = TaskList<Task>;
  const auto kernel = run_tasks<Task>;
  Launch* launch = recorder.companion_for(reinterpret_cast<const void*>(kernel), footprint);
  if (!launch) launch = &recorder.launch(kernel, {.blocks = 0}, List{}, {});

  List& list = launch->arguments_as<List>();
  list.first_blocks[list.count] = narrow(launch->grid.blocks);
  list.sizes[list.count] = narrow(size);
  list.tasks[list.count++] = task;
  launch->is_full = list.count == List::kCapacity;
  launch->grid.blocks += ceil_div(size, kMaxThreads);
  launch->footprint.add(footprint);
}

}  // namespace shohin::kernels::cuda
