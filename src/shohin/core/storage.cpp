#include "shohin/core/storage.h"

#include <utility>

namespace shohin {

void upload(const Device& device, const Shape& shape, std::span<const float> values, std::byte* to) {
  const Layout layout(shape, device.lanes());
  if (layout.is_row_major()) return device.upload(std::as_bytes(values), to);
  std::vector<float> arranged(values.size());
  layout.for_each([&](Index row_major, Index physical) { arranged[physical] = values[row_major]; });
  device.upload(std::as_bytes(std::span(arranged)), to);
}

void download(const Device& device, const Shape& shape, const std::byte* from, std::span<float> values) {
  const Layout layout(shape, device.lanes());
  if (layout.is_row_major()) return device.download(from, std::as_writable_bytes(values));
  std::vector<float> arranged(values.size());
  device.download(from, std::as_writable_bytes(std::span(arranged)));
  layout.for_each([&](Index row_major, Index physical) { values[row_major] = arranged[physical]; });
}

std::vector<float> Storage::read() const {
  if (!newest_) return host_;
  std::vector<float> values(elements(shape_));
  download(*newest_->device, shape_, newest_->buffer.get(), values);
  return values;
}

void Storage::write(std::vector<float> values) {
  host_ = std::move(values);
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
  upload(*replica->device, shape_, newest_ ? read() : std::exchange(host_, {}), replica->buffer.get());
  replica->version = version_;
  newest_ = replica;
}

void Storage::changed(const std::shared_ptr<Replica>& replica) {
  replica->version = ++version_;
  newest_ = replica;
}

}  // namespace shohin
