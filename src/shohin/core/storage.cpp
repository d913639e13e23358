#include "shohin/core/storage.h"

#include <algorithm>
#include <array>

#include "shohin/core/error.h"

namespace shohin {
namespace {

/// A transposition, four rows by four columns in registers. Sixteen rows at a time fill whole cache lines, which
/// matters because the channels of a wide layer's weights lie a multiple of the page size apart.
void arrange_in_blocks(const Layout& layout, const float* from, float* to) {
  using Four [[gnu::vector_size(16), gnu::aligned(4), gnu::may_alias]] = float;
  const Index row = layout.channels * layout.pixels;
  for (Index first = 0; first < layout.batch; first += 16) {
    for (Index i = 0, channel = 0, pixel = 0; i < row; i += 4) {
      std::array<Index, 4> places{};
      for (Index& place : places) {
        place = channel * layout.run() + pixel * layout.lanes;
        if (++pixel == layout.pixels) pixel = 0, ++channel;
      }
      for (Index n = first; n < std::min(first + 16, layout.batch); n += 4) {
        const auto in = [&](Index r) { return *reinterpret_cast<const Four*>(from + (n + r) * row + i); };
        const Four a = in(0);
        const Four b = in(1);
        const Four c = in(2);
        const Four d = in(3);
        float* const group = to + (n & -layout.lanes) * layout.pixels + (n & (layout.lanes - 1));
        for (int k = 0; k < 4; ++k) *reinterpret_cast<Four*>(group + places[k]) = Four{a[k], b[k], c[k], d[k]};
      }
    }
  }
}

void arrange(const Layout& layout, const float* from, float* to) {
  if (layout.lanes % 4 == 0 && layout.channels * layout.pixels % 4 == 0) return arrange_in_blocks(layout, from, to);
  layout.for_each([&](Index row_major, Index physical) { to[physical] = from[row_major]; });
}

}  // namespace

void upload(const Device& device, const Shape& shape, std::span<const float> values, std::byte* to) {
  const Layout layout(shape, device.lanes());
  if (layout.is_row_major()) return device.upload(std::as_bytes(values), to);
  std::vector<float> staged(device.shares_memory() ? 0 : values.size());
  arrange(layout, values.data(), staged.empty() ? reinterpret_cast<float*>(to) : staged.data());
  if (!staged.empty()) device.upload(std::as_bytes(std::span(staged)), to);
}

void download(const Device& device, const Shape& shape, const std::byte* from, std::span<float> values) {
  const Layout layout(shape, device.lanes());
  if (layout.is_row_major()) return device.download(from, std::as_writable_bytes(values));
  std::vector<float> staged(device.shares_memory() ? 0 : values.size());
  if (!staged.empty()) device.download(from, std::as_writable_bytes(std::span(staged)));
  const float* const arranged = staged.empty() ? reinterpret_cast<const float*>(from) : staged.data();
  layout.for_each([&](Index row_major, Index physical) { values[row_major] = arranged[physical]; });
}

std::span<const float> Storage::on_host() const {
  const std::span<const float> values = borrowed_.empty() ? host_ : borrowed_;
  if (values.empty()) throw InputError("a parameter's values are read after they were discarded");
  return values;
}

std::vector<float> Storage::read() const {
  if (is_on_host()) return {on_host().begin(), on_host().end()};
  std::vector<float> values(elements(shape_), filling_.value_or(0));
  if (newest_) download(*newest_->device, shape_, newest_->buffer.get(), values);
  return values;
}

bool Storage::has_many_zeros() const {
  constexpr std::size_t kSamples = 96;
  const std::vector<float> copy = is_on_host() ? std::vector<float>() : read();
  const std::span<const float> values = is_on_host() ? on_host() : copy;
  std::size_t zeros = 0;
  for (std::size_t i = 0; i < kSamples; ++i)
    zeros += values[(i * values.size() / kSamples + i) % values.size()] == 0 ? 1 : 0;
  return 3 * zeros >= kSamples;
}

void Storage::copy_to(const Device& device, std::byte* to) const {
  is_on_host() ? upload(device, shape_, on_host(), to) : upload(device, shape_, read(), to);
}

void Storage::write(std::vector<float> values) {
  host_ = std::move(values);
  borrowed_ = {};
  filling_.reset();
  newest_.reset();
  ++version_;
}

std::shared_ptr<Storage::Replica> Storage::replica_on(const DevicePtr& device) {
  std::erase_if(replicas_, [](const auto& replica) { return replica.expired(); });
  for (const auto& weak : replicas_) {
    if (auto replica = weak.lock(); replica->device == device) return replica;
  }
  auto replica = std::make_shared<Replica>(Replica{device, device->allocate(elements(shape_) * sizeof(float))});
  replicas_.push_back(replica);
  return replica;
}

void Storage::refresh(const std::shared_ptr<Replica>& replica) {
  if (replica->version == version_) return;
  copy_to(*replica->device, replica->buffer.get());
  host_ = std::vector<float>();
  borrowed_ = {};
  filling_.reset();
  replica->version = version_;
  newest_ = replica;
}

void Storage::changed(const std::shared_ptr<Replica>& replica) {
  replica->version = ++version_;
  newest_ = replica;
}

}  // namespace shohin
