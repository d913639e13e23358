#include "shohin/report/page.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "shohin/report/image_encoding.h"

namespace shohin {
namespace {

constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
body { font: 14px/1.45 system-ui, sans-serif; color: #1d2329; max-width: 1120px; margin: 2em auto; padding: 0 1em }
h2 { margin: 1.8em 0 .2em; border-bottom: 1px solid #d8dde3 }
p, figcaption { color: #59636e }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: 2px 8px; text-align: right; white-space: pre }
th { font-weight: 600 }
.text { text-align: left }
.facts td { white-space: normal; overflow-wrap: anywhere }
.bar { min-width: 7em; padding-right: 4px; background: linear-gradient(90deg, #bcd6f2 var(--share), #eef1f4 0) }
.matrix td { min-width: 2em; padding: 3px 4px; text-align: center; font-size: 12px }
.matrix thead th { writing-mode: vertical-rl; rotate: 180deg; text-align: left; padding: 6px 2px }
.row { display: flex; flex-wrap: wrap; gap: 16px 24px; align-items: flex-start; overflow-x: auto }
figure { margin: 0; width: min-content; white-space: nowrap }
figure img { image-rendering: pixelated; margin-right: 2px }
figcaption { font-size: 12px; white-space: normal; overflow-wrap: anywhere }
svg text { font-size: 11px; fill: #59636e }
</style>
)";

Html image_tag(const Image& image) {
  constexpr Index kShownSide = 128;
  constexpr Index kFewPixels = Index{48} * 48;  // Which JPEG would smear.
  const auto [width, height] = image.size;
  const bool lossless = width * height <= kFewPixels;
  const Index zoom = std::max<Index>(1, kShownSide / std::max(width, height));
  const Bytes file = lossless ? encode_png(image) : encode_jpeg(image);
  return Html::format(R"(<img alt="" width="{}" src="data:image/{},%{}">)", width * zoom, lossless ? "png" : "jpeg",
                      fmt::format("{:02x}", fmt::join(file, "%")));
}

}  // namespace

std::string page(std::string_view title, const Html& body) {
  return std::string(kHead) + Html::format("<title>{0}</title>\n<h1>{0}</h1>\n{1}</html>\n", title, body).markup();
}

Html section(std::string_view heading, std::string_view note, const Html& content) {
  return Html::format("<h2>{}</h2>\n<p>{}</p>\n{}\n", heading, note, content);
}

Html side_by_side(const Html& parts) { return Html::format("<div class=\"row\">\n{}</div>\n", parts); }

TableRows cells_of(const std::vector<std::vector<std::string>>& text) {
  TableRows rows;
  for (const std::vector<std::string>& row : text) rows.emplace_back(row.begin(), row.end());
  return rows;
}

Html table(const TableRows& rows, std::size_t text_columns) {
  Html body;
  for (const std::vector<Html>& row : rows) {
    Html cells;
    for (std::size_t i = 0; i < row.size(); ++i) {
      cells += Html::format("<{0} class=\"{1}\">{2}</{0}>", &row == rows.data() ? "th" : "td",
                            i < text_columns ? "text" : "", row[i]);
    }
    body += Html::format("<tr>{}</tr>\n", cells);
  }
  return Html::format("<table>\n{}</table>\n", body);
}

Html facts(const std::vector<std::pair<std::string, std::string>>& rows) {
  Html body;
  for (const auto& [name, value] : rows)
    body += Html::format("<tr><th class=\"text\">{}</th><td class=\"text\">{}</td></tr>\n", name, value);
  return Html::format("<table class=\"facts\">\n{}</table>\n", body);
}

Html share_bar(double share) {
  return Html::format(R"(<div class="bar" style="--share: {0:.1f}%">{0:.1f}%</div>)", 100 * share);
}

Html matrix(const std::vector<std::string>& names, const std::vector<std::vector<Index>>& counts) {
  Html header;
  Html body;
  for (std::size_t row = 0; row < names.size(); ++row) {
    header += Html::format("<th>{}</th>", names[row]);
    const double total = std::accumulate(counts[row].begin(), counts[row].end(), 0.0);
    Html cells;
    for (std::size_t column = 0; const Index count : counts[row]) {
      const auto amount = static_cast<double>(count);
      const std::string shown = count >= 1'000'000 ? fmt::format("{:.1f}M", amount / 1e6)
                                : count >= 10'000  ? fmt::format("{:.0f}k", amount / 1e3)
                                                   : std::to_string(count);
      cells += Html::format(R"(<td style="background: rgb({} / {:.2f});">{}</td>)",
                            column++ == row ? "90 160 230" : "240 120 70", amount / std::max(total, 1.0),
                            count > 0 ? shown : "");
    }
    body += Html::format("<tr><th>{}</th>{}</tr>\n", names[row], cells);
  }
  return Html::format("<table class=\"matrix\">\n<thead><tr><td></td>{}</tr></thead>\n{}</table>\n", header, body);
}

Html figure(const std::vector<Image>& images, const Html& caption) {
  Html tags;
  for (const Image& image : images) tags += image_tag(image);
  return Html::format("<figure>{}<figcaption>{}</figcaption></figure>\n", tags, caption);
}

}  // namespace shohin
