#include "core/data/image.h"

#include <atomic>

#include "core/base/error.h"
#include "core/ir/convert.h"

namespace cs {
namespace {

std::atomic<ImageReader> imageReader = nullptr;

/// The weights of the source pixels, from `first` on, that make one result. None for padding.
struct Taps {
  int64_t first = 0;
  std::vector<double> weights;
};

/// Along one axis, with the centres aligned and `step` source pixels to each result.
std::vector<Taps> tapsAlong(int64_t source, int64_t target, double step, Resampling resampling) {
  const auto length = static_cast<double>(source);
  const double radius = resampling == Resampling::Pillow ? std::max(step, 1.0) : 1;
  std::vector<Taps> all(target);
  for (int64_t i = 0; i < target; ++i) {
    const double centre = length / 2 + static_cast<double>(2 * i + 1 - target) / 2 * step;
    if (centre < 0 || centre >= length) continue;
    Taps& taps = all[i];
    taps.first = static_cast<int64_t>(std::max(0.0, centre - radius + 0.5));
    const auto last = static_cast<int64_t>(std::min(length, centre + radius + 0.5));
    double total = 0;
    for (int64_t at = taps.first; at < last; ++at) {
      total += taps.weights.emplace_back(
          std::max(0.0, 1 - std::abs(static_cast<double>(at) + 0.5 - centre) / radius));
    }
    for (double& weight : taps.weights) weight /= total;
  }
  return all;
}

double channelOf(const double* pixel, int64_t have, int64_t want, int64_t channel) {
  if (channel == 3) return have == 4 ? pixel[3] : 255;
  if (have == 1) return pixel[0];
  // The luma of ITU-R BT.601.
  return want == 1 ? 0.299 * pixel[0] + 0.587 * pixel[1] + 0.114 * pixel[2] : pixel[channel];
}

}  // namespace

void setImageReader(ImageReader reader) { imageReader = reader; }

Value decodeImage(const Bytes& file) {
  const ImageReader reader = imageReader;
  require(reader != nullptr, "images cannot be read here; give the pixels as an array");
  return reader(file);
}

Value resizeImage(const Value& image, int64_t height, int64_t width, int64_t channels,
                  ResizeMode mode, Resampling resampling) {
  const Shape& source = image.shape();
  const int64_t depth = source[2];
  Value result = Value::zeros({DType::Float32, {height, width, channels}});
  double down = static_cast<double>(source[0]) / static_cast<double>(height);
  double across = static_cast<double>(source[1]) / static_cast<double>(width);
  if (mode != ResizeMode::Stretch)
    down = across = mode == ResizeMode::Crop ? std::min(down, across) : std::max(down, across);
  const std::vector<Taps> columns = tapsAlong(source[1], width, across, resampling);
  const double unit = image.dtype() == DType::Uint16 ? 257 : 1;

  float* next = result.writable<float>().data();
  std::vector<double> line(source[1] * depth);
  for (const Taps& rows : tapsAlong(source[0], height, down, resampling)) {
    std::vector<double> blended(line.size());
    for (int64_t i = 0; i < std::ssize(rows.weights); ++i) {
      readNumbers(image, (rows.first + i) * std::ssize(line), line);
      for (size_t at = 0; at < line.size(); ++at) blended[at] += rows.weights[i] * line[at];
    }
    for (const Taps& taps : columns) {
      double pixel[4] = {};
      for (int64_t i = 0; i < std::ssize(taps.weights); ++i) {
        for (int64_t c = 0; c < depth; ++c)
          pixel[c] += taps.weights[i] * blended[(taps.first + i) * depth + c] / unit;
      }
      for (int64_t c = 0; c < channels; ++c)
        *next++ = static_cast<float>(channelOf(pixel, depth, channels, c));
    }
  }
  return result;
}

}  // namespace cs
