#include "widgets/inputs/image_reader.h"

#include <QBuffer>
#include <QImageReader>

#include "core/base/error.h"

namespace cs {
namespace {

constexpr int64_t kMostPixels = 250'000'000;

/// Qt's decoder fills in what a cut-off JPEG lacks, so the end mark is looked for: after the
/// segments before the first scan, since a thumbnail among them has its own.
bool isCutOffJpeg(std::string_view file) {
  if (!file.starts_with("\xFF\xD8")) return false;
  const auto byteAt = [&](size_t at) -> size_t { return static_cast<uint8_t>(file[at]); };
  size_t at = 2;
  while (at + 3 < file.size() && byteAt(at) == 0xFF && byteAt(at + 1) != 0xDA)
    at += byteAt(at + 1) == 0xFF ? 1 : 2 + (byteAt(at + 2) << 8 | byteAt(at + 3));
  return file.find("\xFF\xD9", at) == std::string_view::npos;
}

QImage decode(const Bytes& file) {
  QByteArray content =
      QByteArray::fromRawData(reinterpret_cast<const char*>(file.data()), file.size());
  QBuffer buffer(&content);
  QImageReader reader(&buffer);
  require(reader.format() == "png" || reader.format() == "jpeg", "it is not a PNG or JPEG image");
  require(!isCutOffJpeg(file.text()), "the image is truncated");
  const QSize size = reader.size();
  require(int64_t{size.width()} * size.height() <= kMostPixels,
          "an image of {}×{} is above the limit of {} pixels", size.width(), size.height(),
          kMostPixels);
  QImageReader::setAllocationLimit(0);
  reader.setAutoTransform(true);
  QImage image = reader.read();
  require(!image.isNull(), "the image is truncated or damaged");
  return image;
}

}  // namespace

Value readImage(const Bytes& file) {
  QImage image = decode(file);
  const bool isDeep = image.depth() == 64 || image.format() == QImage::Format_Grayscale16;
  const bool isGrey = image.format() == QImage::Format_Grayscale16 ||
                      (image.depth() <= 8 && image.isGrayscale() && !image.hasAlphaChannel());
  const int64_t channels = isGrey ? 1 : image.hasAlphaChannel() ? 4 : 3;
  if (isGrey && !isDeep) image.convertTo(QImage::Format_Grayscale8);
  if (!isGrey) image.convertTo(isDeep ? QImage::Format_RGBA64 : QImage::Format_RGBA8888);

  Value pixels = Value::allocate(
      {isDeep ? DType::Uint16 : DType::Uint8, {image.height(), image.width(), channels}});
  const int64_t pixelBytes = channels * elementSize(pixels.dtype());
  const int64_t storedBytes = image.depth() / 8;
  std::byte* next = pixels.writableBytes();
  for (int y = 0; y < image.height(); ++y) {
    const auto* line = reinterpret_cast<const std::byte*>(image.constScanLine(y));
    for (int64_t x = 0; x < image.width(); ++x)
      next = std::copy_n(line + x * storedBytes, pixelBytes, next);
  }
  return pixels;
}

}  // namespace cs
