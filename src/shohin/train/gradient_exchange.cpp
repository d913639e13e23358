#include "shohin/train/gradient_exchange.h"

#include <algorithm>
#include <utility>

#include "shohin/core/graph.h"

namespace shohin {
namespace {

Tensors outputs_for(const Tensor& losses, const Gradients& own) {
  Tensors outputs{losses};
  for (const auto& [weight, gradient] : own) outputs.push_back(gradient);
  return outputs;
}

}  // namespace

GradientExchange::GradientExchange(RanksPtr ranks, const DevicePtr& device, const Tensor& losses, Gradients own,
                                   std::uint64_t seed)
    : ranks_(std::move(ranks)),
      means_(std::move(own)),
      outputs_(outputs_for(losses, means_)),
      statistics_(parameters_of({losses})),
      plan_(compile(device, outputs_, {.mode = Mode::training, .seed = seed + ranks_->rank()})) {
  for (auto& [weight, gradient] : means_) gradient = input("mean gradient", weight.shape());
  for (const Tensor& output : outputs_) buffer_.resize(buffer_.size() + output.elements());
}

void GradientExchange::run(Plan& second_half) {
  plan_.run();
  std::span<float> rest;
  const auto next = [&](const Tensor& t) {
    return std::exchange(rest, rest.subspan(t.elements())).first(t.elements());
  };
  rest = buffer_;
  for (const Tensor& output : outputs_) plan_.get(output, next(output));
  ranks_->average(buffer_);
  rest = std::span(buffer_).subspan(outputs_[0].elements());
  for (const auto& [weight, mean] : means_) second_half.set(mean, next(mean));
  average_statistics(*ranks_, statistics_);
}

void average_statistics(const Ranks& ranks, const Parameters& parameters) {
  if (ranks.size() == 1) return;
  Parameters statistics = parameters;
  std::erase_if(statistics, [](const Parameter& p) { return p.kind() != Parameter::Kind::state || p.frozen(); });
  std::vector<float> values;
  for (const Parameter& p : statistics) std::ranges::copy(p.read(), std::back_inserter(values));
  ranks.average(values);
  for (auto from = values.begin(); const Parameter& p : statistics) {
    p.write({from, from + p.elements()});
    from += p.elements();
  }
}

}  // namespace shohin
