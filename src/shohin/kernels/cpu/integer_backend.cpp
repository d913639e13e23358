#include "shohin/kernels/cpu/integer_backend.h"

#include "shohin/kernels/cpu/integer_panels.h"
#include "shohin/kernels/cpu/simple_chain.h"
#include "shohin/kernels/cpu/tiled_convolution.h"

namespace shohin::kernels::cpu {
namespace {

class IntegerJob final : public TiledConvolution {
 public:
  IntegerJob(const Machine& machine, const IntegerMicrokernels& integers, const IntegerPanels& panels,
             const IntegerConvolution& c)
      : TiledConvolution(machine, nullptr,
                         {{panels.in_words(c.result.has_value()), {{.operand = {c.words}}}, c.packed, c.sink}}),
        integers_(integers),
        panels_(panels),
        result_(c.result),
        padding_(panels.zero_word(c.source)),
        outlet_(simplify(c.sink).value_or(Outlet{})),
        phases_(list_phases()),
        sources_at_(reserve(tiling_.reads_in_place ? 0 : tiling_.group_block * work_.sources * source_pitch())),
        targets_at_(
            reserve(tiling_.writes_in_place ? 0 : tiling_.group_block * work_.targets * target_grid_.channel_pitch())) {
  }

 private:
  void run_share(const Share& share) const override {
    float* const scratch = share.memory.scratch;
    TileTransfer::Staging staging{
        .grid = scratch + sources_at_, .size = work_.pointwise ? 0 : targets_at_ - sources_at_, .padding = padding_};
    for_each_block(share.groups, tiling_.group_block, [&](Range groups) {
      const Range targets = targets_of(share, groups);
      Partial* const partials = sink_.open_slot(share.memory.shared, share.slot, targets);
      for (Index tile = share.tiles.first; tile < share.tiles.last; ++tile) {
        const Extent origin = origin_of(tile);
        ProductCall product = product_at(origin);
        product.source = stage(origin, {groups.first * work_.sources, groups.last * work_.sources}, staging);
        multiply(product, origin, share, groups);
        if (!tiling_.writes_in_place)
          sink_tiles_.store(origin, targets, scratch + targets_at_, scratch + temporary_, partials);
      }
    });
  }

  void multiply(const ProductCall& product, Extent origin, const Share& share, Range groups) const {
    const Index first = share.targets.first * work_.integer_sums;  // As a channel of its group.
    const Index panel = groups.first * panels_.count() / work_.groups + first / integers_.word;
    IntegerCall call{.product = product, .groups = groups.size(), .grid = result_ ? &*result_ : nullptr};
    call.product.targets = share.targets.size() * work_.integer_sums;
    call.product.chunk_pitch = panels_.pitch();
    for (Index p = 0; const Phase& phase : phases_) {
      call.product.offsets = phase.offsets.data();
      call.product.depth = std::ssize(phase.offsets);
      call.panels = weights_ + panel * panels_.pitch() + panels_.start_of(p++);
      call.to = tiling_.writes_in_place ? in_place(outlet_, origin, targets_of(share, groups))
                                        : Outlet{share.memory.scratch + targets_at_ + phase.place};
      integers_.multiply(call);
    }
  }

  const IntegerMicrokernels& integers_;
  IntegerPanels panels_;
  std::optional<ByteGrid> result_;
  float padding_;
  Outlet outlet_;
  std::vector<Phase> phases_;
  Index sources_at_, targets_at_;  // In scratch memory.
};

}  // namespace

Index CpuIntegerBackend::packed_size(const ConvolutionGeometry& geometry) const {
  const IntegerPanels panels(machine_.simd, integers_, geometry);
  return panels.count() * panels.pitch();
}

KernelPtr CpuIntegerBackend::prepare(const Quantization& q) const {
  return std::make_shared<LoopJob>(
      machine_, q.run, 0.15 * static_cast<double>(q.channels * q.run),
      [q, quantize = integers_.quantize](Range elements) { quantize(q, elements.first, elements.last); }, kCacheLine);
}

KernelPtr CpuIntegerBackend::prepare(const IntegerPacking& p) const {
  const IntegerPanels panels(machine_.simd, integers_, p.geometry);
  return std::make_shared<LoopJob>(machine_, panels.count(), 16 * panels.count() * panels.pitch(), [=](Range some) {
    for (Index i = some.first; i < some.last; ++i) panels.pack(i, p);
  });
}

KernelPtr CpuIntegerBackend::prepare(const IntegerConvolution& c) const {
  return std::make_shared<IntegerJob>(machine_, integers_, IntegerPanels(machine_.simd, integers_, c.geometry), c);
}

}  // namespace shohin::kernels::cpu
