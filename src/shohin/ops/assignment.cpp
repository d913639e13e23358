#include "shohin/ops/assignment.h"

#include "shohin/core/error.h"
#include "shohin/ops/chains.h"

namespace shohin {
namespace {

using kernels::Assignment;

class AssignmentStage final : public Op {
 public:
  enum Input : std::uint8_t { kPoints, kLogits, kDistances, kTruths, kEarlier };

  explicit AssignmentStage(Assignment::Stage stage) : stage_(stage) {}

  std::string_view name() const override { return "assign_anchors"; }
  Tensors gradient(const Backward& /*backward*/) const override { return {}; }

  std::vector<Shape> infer(const Tensors& in) const override {
    const Assignment a = sizes_of(in);
    if (in[kPoints].shape() != Shape{1, 3, a.anchors} || in[kDistances].shape() != Shape{a.batch, 4, a.anchors} ||
        in[kTruths].shape() != Shape{a.batch, 5, a.objects} || in[kLogits].rank() != 3) {
      throw InputError("assign_anchors: the shapes {}, {}, {} and {} do not suit it", to_string(in[kPoints].shape()),
                       to_string(in[kLogits].shape()), to_string(in[kDistances].shape()),
                       to_string(in[kTruths].shape()));
    }
    return {{a.batch, a.rows(), a.columns()}};
  }

  void emit(Launch& l) const override {
    Assignment a = sizes_of(l.node().inputs);
    a.lanes = l.input_layout(kLogits).lanes;
    a.points = l.input(kPoints);
    a.logits = l.input(kLogits);
    a.distances = l.input(kDistances);
    a.truths = l.input(kTruths);
    for (int stage = 0; stage < stage_; ++stage) a.earlier[stage] = l.input(kEarlier + stage);
    a.result = l.output(0);
    l.add(l.device().training_backend().prepare(a));
  }

 private:
  Assignment sizes_of(const Tensors& in) const {
    return {.stage = stage_,
            .batch = in[kLogits].size(0),
            .anchors = in[kLogits].size(2),
            .objects = in[kTruths].size(2),
            .classes = in[kLogits].size(1)};
  }

  Assignment::Stage stage_;
};

}  // namespace

Tensor assign_anchors(const Tensor& points, const Tensor& logits, const Tensor& distances, const Tensor& truths) {
  Tensors known{points, logits, distances, truths};
  for (int stage = 0; stage < Assignment::kStages; ++stage)
    known.push_back(record<AssignmentStage>(known, static_cast<Assignment::Stage>(stage)));
  return known.back();
}

}  // namespace shohin
