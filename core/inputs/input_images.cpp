#include "core/inputs/input_images.h"

#include <fmt/format.h>

#include <optional>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/format/port_metadata.h"
#include "core/ir/convert.h"

namespace cs {
namespace {

constexpr std::string_view kResizeSteps[] = {"stretched", "resized and cropped",
                                             "resized and padded"};

ImageRecipe recipeByType(const TensorType& type) {
  const bool isByte = isInteger(type.dtype) && elementSize(type.dtype) == 1;
  if (isByte) {
    return {.mean = {static_cast<float>(type.zeroPoint() - rangeOf(type.dtype).lowest)},
            .deviation = {1 / type.scale()},
            .origin = "the input's range"};
  }
  const bool isReal = isFloat(type.dtype) || type.isQuantized();
  return {.deviation = {isReal ? 255.0F : 1.0F}, .origin = "the default"};
}

struct ImageAxes {
  int64_t height;
  int64_t width;
  int64_t channels;
  bool hasChannelsFirst;
  Shape shape;
};

bool isChannelCount(int64_t size) { return size == 1 || size == 3 || size == 4; }

/// Unknown dimensions follow the image.
std::optional<ImageAxes> imageAxes(Shape shape, const Shape& image) {
  const auto rank = std::ssize(shape);
  if (rank < 1 || rank > 4) return std::nullopt;
  const bool hasBatch = rank == 4 || (rank > 1 && std::abs(shape[0]) == 1 &&
                                      !(rank == 3 && shape[0] < 0 && isChannelCount(shape[2])));
  if (hasBatch) shape[0] = std::abs(shape[0]);
  if (hasBatch && shape[0] != 1) return std::nullopt;
  const std::span<int64_t> axes = std::span(shape).subspan(hasBatch ? 1 : 0);
  const auto follow = [](int64_t& size, int64_t given) { return size = size < 0 ? given : size; };
  if (axes.size() == 1) {
    const int64_t pixels = image[0] * image[1];
    if (axes[0] % pixels != 0 || !isChannelCount(axes[0] / pixels)) return std::nullopt;
    return ImageAxes{image[0], image[1], axes[0] / pixels, false, shape};
  }
  const bool hasChannels = axes.size() == 3;
  const bool isFirst = hasChannels && !isChannelCount(axes[2]) && isChannelCount(axes[0]);
  const int64_t height = follow(axes[isFirst ? 1 : 0], image[0]);
  const int64_t width = follow(axes[isFirst ? 2 : 1], image[1]);
  const int64_t channels = hasChannels ? follow(axes[isFirst ? 0 : 2], image[2]) : 1;
  if (!isChannelCount(channels) || height * width == 0) return std::nullopt;
  return ImageAxes{height, width, channels, isFirst, shape};
}

std::string_view colourName(int64_t channels, bool isBgr) {
  if (channels == 1) return "grey";
  return std::string_view(isBgr ? "BGRA" : "RGBA").substr(0, channels);
}

std::vector<float> forEachChannel(const std::vector<float>& numbers, int64_t channels) {
  require(numbers.size() == 1 || std::ssize(numbers) == channels,
          "'{}' gives {} numbers to normalize {}", formatChannelNumbers(numbers), numbers.size(),
          plural(channels, "channel"));
  return numbers.size() == 1 ? std::vector<float>(channels, numbers[0]) : numbers;
}

}  // namespace

ImageRecipe imageRecipe(const Model& model, TensorRef tensor, const ImageOptions& options) {
  const TensorType& type = model.graphs[tensor.graph].tensors[tensor.tensor].type;
  ImageRecipe recipe = recipeByType(type);
  const bool isGiven = !options.mean.empty() && !options.deviation.empty();
  if (!isGiven && (isFloat(type.dtype) || type.isQuantized())) {
    const PortMetadata metadata = portMetadata(model, tensor);
    if (!metadata.mean.empty() && !metadata.deviation.empty())
      recipe = {
          .mean = metadata.mean, .deviation = metadata.deviation, .origin = "the model's metadata"};
  }
  if (!options.mean.empty()) recipe.mean = options.mean;
  if (!options.deviation.empty()) recipe.deviation = options.deviation;
  if (!options.mean.empty() || !options.deviation.empty())
    recipe.origin = isGiven ? "the options" : "the options and " + recipe.origin;
  require(std::ranges::count(recipe.deviation, 0.0F) == 0, "a standard deviation cannot be 0");

  recipe.resize = options.resize;
  recipe.isBgr = options.channels == ChannelOrder::Bgr;
  return recipe;
}

std::string formatChannelNumbers(const std::vector<float>& numbers) {
  return fmt::format("{:g}", fmt::join(numbers, ","));
}

Value imageFor(const Value& image, const Tensor& tensor, const ImageRecipe& recipe,
               std::vector<std::string>& steps) {
  const Shape& source = image.shape();
  const DType dtype = tensor.type.dtype;
  const std::optional<ImageAxes> axes = imageAxes(tensor.shapeWithUnknowns(), source);
  if (!axes || !(isFloat(dtype) || isInteger(dtype))) return {};
  const int64_t channels = axes->channels;
  const std::vector<float> mean = forEachChannel(recipe.mean, channels);
  const std::vector<float> deviation = forEachChannel(recipe.deviation, channels);
  const Value resized = resizeImage(image, axes->height, axes->width, channels, recipe.resize);

  const bool isWhole = isInteger(dtype) && !tensor.type.isQuantized();
  const int64_t area = axes->height * axes->width;
  Value result = Value::allocate({DType::Float32, axes->shape});
  const std::span<const float> pixels = resized.as<float>();
  const std::span<float> reals = result.writable<float>();
  for (int64_t c = 0; c < channels; ++c) {
    const int64_t from = recipe.isBgr && channels >= 3 && c < 3 ? 2 - c : c;
    for (int64_t at = 0; at < area; ++at) {
      const float real = (pixels[at * channels + from] - mean[c]) / deviation[c];
      reals[axes->hasChannelsFirst ? c * area + at : at * channels + c] =
          isWhole ? std::round(real) : real;
    }
  }

  if (axes->height != source[0] || axes->width != source[1]) {
    steps.push_back(fmt::format("{} the image to {}×{}",
                                kResizeSteps[static_cast<size_t>(recipe.resize)], axes->width,
                                axes->height));
  }
  const std::string_view before = colourName(source[2], false);
  const std::string_view after = colourName(channels, recipe.isBgr);
  if (before != after) steps.push_back(fmt::format("converted {} to {}", before, after));
  if (axes->hasChannelsFirst) steps.emplace_back("put the channels first");
  steps.push_back(fmt::format("normalized as (pixel − {}) / {}, from {}",
                              formatChannelNumbers(recipe.mean),
                              formatChannelNumbers(recipe.deviation), recipe.origin));
  return isWhole ? cast(result, dtype) : result;
}

}  // namespace cs
