#include "widgets/graph/export.h"

#include <QBuffer>
#include <QImage>
#include <QPainter>
#include <QPdfWriter>
#include <QSvgGenerator>
#include <cmath>

#include "core/base/atomic_file.h"
#include "core/base/error.h"
#include "core/base/text.h"

namespace cs {
namespace {

struct Picture {
  const Diagram& diagram;
  const Marks& marks;
  const Theme& theme;

  /// Labels hang out beside their wires.
  Rect extent() const {
    Rect all = diagram.bounds;
    for (const Diagram::Label& label : diagram.labels)
      all = all.united(diagram.rectOf(label, describeEdge(*diagram.outline, label.tensor)));
    return all.grown(20);
  }

  void paint(QPainter& painter, const Rect& part, double zoom) const {
    const QSizeF size(part.width * zoom, part.height * zoom);
    painter.fillRect(QRectF({}, size), theme.canvas);
    Scene(diagram, marks, theme, {part.centre(), zoom, size}).paint(painter);
  }
};

/// Row by row.
std::vector<Rect> tilesOf(const Rect& whole, double side) {
  std::vector<Rect> tiles;
  for (int row = 0; row * side < whole.height; ++row) {
    for (int column = 0; column * side < whole.width; ++column) {
      tiles.push_back({whole.x + column * side, whole.y + row * side,
                       std::min(side, whole.width - column * side),
                       std::min(side, whole.height - row * side)});
    }
  }
  return tiles;
}

std::string_view textOf(const QByteArray& bytes) { return asText(bytes.constData(), bytes.size()); }

void writePng(const Picture& picture, AtomicFile& file) {
  constexpr double kMostPixels = 128e6;
  constexpr double kLongestSide = 500'000;
  // QPainter promises nothing beyond 32,768 pixels.
  constexpr double kTile = 8192;
  const Rect whole = picture.extent();
  const double zoom = std::min({2.0, std::sqrt(kMostPixels / (whole.width * whole.height)),
                                kLongestSide / std::max(whole.width, whole.height)});
  const Rect pixels{0, 0, std::ceil(whole.width * zoom), std::ceil(whole.height * zoom)};
  QImage image(qRound(pixels.width), qRound(pixels.height), QImage::Format_RGB32);
  require(!image.isNull(), "there is not enough memory for the picture");
  for (const Rect& tile : tilesOf(pixels, kTile)) {
    QImage part(image.scanLine(qRound(tile.y)) + sizeof(QRgb) * qRound(tile.x), qRound(tile.width),
                qRound(tile.height), image.bytesPerLine(), image.format());
    QPainter painter(&part);
    picture.paint(
        painter,
        {whole.x + tile.x / zoom, whole.y + tile.y / zoom, tile.width / zoom, tile.height / zoom},
        zoom);
  }
  QBuffer buffer;
  require(image.save(&buffer, "PNG"), "the picture cannot be encoded");
  file.write(textOf(buffer.data()));
}

QByteArray svgOf(const Picture& picture, const Rect& whole) {
  QBuffer buffer;
  QSvgGenerator generator;
  generator.setOutputDevice(&buffer);
  generator.setResolution(96);
  generator.setSize(QSizeF(whole.width, whole.height).toSize());
  generator.setViewBox(QRectF(0, 0, whole.width, whole.height));
  generator.setTitle("Graph");
  generator.setDescription("Drawn by Circlescope");
  QPainter painter(&generator);
  picture.paint(painter, whole, 1);
  painter.end();
  return buffer.data();
}

/// Qt holds a whole document in memory, several times over, so a large one is made in tiles.
void writeSvg(const Picture& picture, AtomicFile& file) {
  constexpr double kTile = 200'000;
  const Rect whole = picture.extent();
  const std::vector<Rect> tiles = tilesOf(whole, kTile);
  if (tiles.size() == 1) return file.write(textOf(svgOf(picture, whole)));
  file.write(fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {0} {1}" width="{0}" height="{1}">)",
      whole.width, whole.height));
  for (const Rect& tile : tiles) {
    file.write(fmt::format(R"(<svg x="{}" y="{}" width="{}" height="{}">)", tile.x - whole.x,
                           tile.y - whole.y, tile.width, tile.height));
    const QByteArray document = svgOf(picture, tile);
    file.write(textOf(document).substr(document.indexOf("<g ")));
  }
  file.write("</svg>\n");
}

void writePdf(const Picture& picture, AtomicFile& file) {
  constexpr double kLargestPage = 14'400;
  QBuffer buffer;
  buffer.open(QIODevice::WriteOnly);
  QPdfWriter writer(&buffer);
  writer.setCreator("Circlescope");
  writer.setResolution(72);
  QPainter painter;
  for (const Rect& page : tilesOf(picture.extent(), kLargestPage)) {
    writer.setPageLayout(
        {QPageSize(QSizeF(page.width, page.height), QPageSize::Point, {}, QPageSize::ExactMatch),
         QPageLayout::Portrait,
         {}});
    require(painter.isActive() ? writer.newPage() : painter.begin(&writer),
            "the page cannot be started");
    picture.paint(painter, page, 1);
  }
  painter.end();
  file.write(textOf(buffer.data()));
}

}  // namespace

void exportDiagram(const Diagram& diagram, const Marks& marks, const Theme& theme,
                   const std::string& path) {
  const std::string extension = extensionOf(path);
  const auto write = extension == ".png"   ? writePng
                     : extension == ".svg" ? writeSvg
                     : extension == ".pdf" ? writePdf
                                           : nullptr;
  require(write != nullptr, "{}: a picture's name must end in .png, .svg or .pdf", path);
  writeFile(path, [&](AtomicFile& file) { write({diagram, marks, theme}, file); });
}

}  // namespace cs
