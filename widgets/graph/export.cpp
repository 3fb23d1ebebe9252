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

void writePng(const Picture& picture, QIODevice& device) {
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
  require(image.save(&device, "PNG"), "the picture cannot be encoded");
}

void writeSvg(const Picture& picture, QIODevice& device) {
  const Rect whole = picture.extent();
  QSvgGenerator generator;
  generator.setOutputDevice(&device);
  generator.setResolution(96);
  generator.setSize(QSizeF(whole.width, whole.height).toSize());
  generator.setViewBox(QRectF(0, 0, whole.width, whole.height));
  generator.setTitle("Graph");
  generator.setDescription("Drawn by Circlescope");
  QPainter painter(&generator);
  picture.paint(painter, whole, 1);
}

void writePdf(const Picture& picture, QIODevice& device) {
  constexpr double kLargestPage = 14'400;
  QPdfWriter writer(&device);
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
  QBuffer buffer;
  buffer.open(QIODevice::WriteOnly);
  withContext(path, [&] { write({diagram, marks, theme}, buffer); });
  writeFile(path, asText(buffer.data().constData(), buffer.size()));
}

}  // namespace cs
