#include "core/diagnose/evaluate/input_picture.h"

#include "core/compute/real_reader.h"
#include "core/inputs/input_images.h"
#include "core/ir/convert.h"

namespace cs {

Value rgbOf(const Value& tensor, bool isBgr) {
  const std::optional<ImageAxes> axes =
      tensor && isNumeric(tensor.dtype()) ? pictureAxes(tensor.shape()) : std::nullopt;
  if (!axes) return {};
  const Value reals = dequantize(tensor);
  const std::span<const float> numbers = reals.as<float>();
  float least = INFINITY;
  float most = -INFINITY;
  for (const float x : numbers) {
    if (std::isfinite(x)) std::tie(least, most) = std::pair(std::min(least, x), std::max(most, x));
  }
  const PixelConvention stretched{"", {-least * 255 / (most - least)}, {255 / (most - least)}};
  const PixelConvention* usual =
      conventionHolding(least, most, (most - least) / 100, axes->channels);
  const PixelConvention& convention = usual ? *usual : stretched;

  const int64_t area = axes->height * axes->width;
  Value rgb = Value::allocate({DType::Uint8, {axes->height, axes->width, 3}});
  const std::span<uint8_t> pixels = rgb.writable<uint8_t>();
  for (int64_t c = 0; c < 3; ++c) {
    const int64_t from = axes->channels < 3 ? 0 : isBgr ? 2 - c : c;
    const size_t which = from % convention.mean.size();
    for (int64_t at = 0; at < area; ++at) {
      const float real =
          numbers[axes->hasChannelsFirst ? from * area + at : at * axes->channels + from];
      pixels[3 * at + c] = saturate(
          std::round(real * convention.deviation[which] + convention.mean[which]), {0, 255});
    }
  }
  return rgb;
}

}  // namespace cs
