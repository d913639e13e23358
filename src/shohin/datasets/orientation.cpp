#include "shohin/datasets/orientation.h"

#include <libexif/exif-data.h>
#include <png.h>
#include <webp/demux.h>

#include <memory>

namespace shohin {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kExifHeader = "Exif\0\0"sv;

/// `bytes` is a JPEG file, or starts with kExifHeader.
int orientation_in(std::span<const std::uint8_t> bytes) {
  const std::unique_ptr<ExifData, decltype(&exif_data_unref)> exif(exif_data_new(), exif_data_unref);
  exif_data_unset_option(exif.get(), EXIF_DATA_OPTION_FOLLOW_SPECIFICATION);  // Which would invent missing tags.
  exif_data_load_data(exif.get(), bytes.data(), static_cast<unsigned>(bytes.size()));
  const ExifEntry* entry = exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
  if (!entry || entry->format != EXIF_FORMAT_SHORT || entry->size < 2) return 1;
  return exif_get_short(entry->data, exif_data_get_byte_order(exif.get()));
}

/// PNG and WebP leave the header out, though some writers keep it.
int orientation_in_chunk(std::span<const std::uint8_t> chunk) {
  if (as_text(chunk).starts_with(kExifHeader)) return orientation_in(chunk);
  Bytes bytes(kExifHeader.begin(), kExifHeader.end());
  bytes.insert(bytes.end(), chunk.begin(), chunk.end());
  return orientation_in(bytes);
}

/// The chunk may follow the pixels, and libpng would get there only by decoding them.
int orientation_of_png(std::span<const std::uint8_t> file) {
  constexpr std::size_t kSignature = 8;
  constexpr std::size_t kAroundData = 12;  // A chunk has its length, its name, the data and a checksum.
  for (std::size_t at = kSignature; at + kAroundData <= file.size();) {
    const std::size_t length = png_get_uint_32(&file[at]);
    if (length > file.size() - at - kAroundData) break;
    if (as_text(file.subspan(at + 4, 4)) == "eXIf") return orientation_in_chunk(file.subspan(at + 8, length));
    at += kAroundData + length;
  }
  return 1;
}

int orientation_of_webp(const Bytes& file) {
  const WebPData data{file.data(), file.size()};
  const std::unique_ptr<WebPDemuxer, decltype(&WebPDemuxDelete)> chunks(WebPDemux(&data), WebPDemuxDelete);
  WebPChunkIterator exif{};
  if (!chunks || WebPDemuxGetChunk(chunks.get(), "EXIF", 1, &exif) == 0) return 1;
  const int orientation = orientation_in_chunk({exif.chunk.bytes, exif.chunk.size});
  WebPDemuxReleaseChunkIterator(&exif);
  return orientation;
}

}  // namespace

int orientation_of(const Bytes& file) {
  const std::string_view text = as_text(file);
  if (text.starts_with("\xff\xd8")) return orientation_in(file);
  if (text.starts_with("\x89PNG")) return orientation_of_png(file);
  return text.starts_with("RIFF") ? orientation_of_webp(file) : 1;
}

}  // namespace shohin
