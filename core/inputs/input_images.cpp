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

/// An int8 input's range is what calibration saw, which may be only a part of what pixels can be.
ImageRecipe recipeByType(const TensorType& type) {
  if (!isInteger(type.dtype) || elementSize(type.dtype) > 1) {
    const bool isReal = isFloat(type.dtype) || type.isQuantized();
    return {.deviation = {isReal ? 255.0F : 1.0F}, .origin = "a guess; set the mean and std"};
  }
  const IntegerRange stored = rangeOf(type.dtype);
  const float step = type.scale();
  const float least = step * static_cast<float>(stored.lowest - type.zeroPoint());
  const float most = step * static_cast<float>(stored.highest - type.zeroPoint());
  ImageRecipe recipe{.mean = {static_cast<float>(type.zeroPoint() - stored.lowest)},
                     .deviation = {1 / step},
                     .origin = "a guess by the input's range; set the mean and std"};
  if (type.dtype == DType::Uint8) {
    recipe.origin = "the convention for uint8";
    return recipe;
  }
  const std::optional<ImageAxes> axes = pictureAxes(type.shape);
  const PixelConvention* usual =
      conventionHolding(least, most, 1.5F * step, axes ? axes->channels : 1);
  if (usual && (usual->least() < least - 1.5F * step || usual->most() > most + 1.5F * step))
    std::tie(recipe.mean, recipe.deviation) = std::tie(usual->mean, usual->deviation);
  return recipe;
}

/// From [height, width, channels], or from the layout of `axes` if the pixels are `laidOut`.
Value normalized(const Value& pixels, bool isLaidOut, const ImageAxes& axes,
                 const ImageRecipe& recipe) {
  const int64_t channels = axes.channels;
  const std::vector<float> mean = forEachChannel(recipe.mean, channels);
  const std::vector<float> deviation = forEachChannel(recipe.deviation, channels);
  const int64_t area = axes.height * axes.width;
  const auto placeOf = [&](bool isFirst, int64_t at, int64_t c) {
    return isFirst ? c * area + at : at * channels + c;
  };
  Value result = Value::allocate({DType::Float32, axes.shape});
  const std::span<const float> given = pixels.as<float>();
  const std::span<float> reals = result.writable<float>();
  for (int64_t c = 0; c < channels; ++c) {
    const int64_t from = recipe.isBgr && channels >= 3 && c < 3 ? 2 - c : c;
    for (int64_t at = 0; at < area; ++at) {
      reals[placeOf(axes.hasChannelsFirst, at, c)] =
          (given[placeOf(isLaidOut && axes.hasChannelsFirst, at, from)] - mean[c]) / deviation[c];
    }
  }
  return result;
}

std::string formulaOf(std::string_view subject, const ImageRecipe& recipe) {
  return fmt::format("normalized as ({} − {}) / {}, from {}", subject,
                     formatChannelNumbers(recipe.mean), formatChannelNumbers(recipe.deviation),
                     recipe.origin);
}

}  // namespace

float PixelConvention::least() const {
  float least = INFINITY;
  for (size_t c = 0; c < mean.size(); ++c) least = std::min(least, -mean[c] / deviation[c]);
  return least;
}

float PixelConvention::most() const {
  float most = -INFINITY;
  for (size_t c = 0; c < mean.size(); ++c) most = std::max(most, (255 - mean[c]) / deviation[c]);
  return most;
}

const std::vector<PixelConvention>& pixelConventions() {
  static const std::vector<PixelConvention> all{
      {"0..1", {0}, {255}},
      {"-0.5..0.5", {127.5F}, {255}},
      {"-1..1", {127.5F}, {127.5F}},
      {"ImageNet's mean and std", {123.675F, 116.28F, 103.53F}, {58.395F, 57.12F, 57.375F}},
      {"0..255", {0}, {1}},
      {"-128..127", {128}, {1}}};
  return all;
}

const PixelConvention* conventionHolding(float least, float most, float slack, int64_t channels) {
  constexpr float kWidest = 4;
  for (const PixelConvention& each : pixelConventions()) {
    if ((each.mean.size() == 1 || std::ssize(each.mean) == channels) &&
        (each.least() < 0) == (least < -slack) && each.least() <= least + slack &&
        each.most() >= most - slack)
      return each.most() - each.least() <= kWidest * (most - least) ? &each : nullptr;
  }
  return nullptr;
}

std::optional<ImageAxes> pictureAxes(const Shape& shape) {
  if (shape.size() < 3 || !isSaneShape(shape)) return std::nullopt;
  std::optional<ImageAxes> axes = imageAxes(shape, {1, 1, 1});
  return axes && std::min(axes->height, axes->width) > 1 ? axes : std::nullopt;
}

Value normalizedArray(const Value& array, const ImageOptions& options,
                      std::vector<std::string>& steps) {
  ImageRecipe recipe{.isBgr = options.channels == ChannelOrder::Bgr, .origin = "the options"};
  if (!options.mean.empty()) recipe.mean = options.mean;
  if (!options.deviation.empty()) recipe.deviation = options.deviation;
  require(std::ranges::count(recipe.deviation, 0.0F) == 0, "a standard deviation cannot be 0");
  // A batch of pictures with their channels last is one tall picture.
  const Shape& shape = array.shape();
  const int64_t last = shape.size() == 4 && isChannelCount(shape[3]) ? shape[3] : 1;
  const ImageAxes axes =
      pictureAxes(shape).value_or(ImageAxes{array.count() / last, 1, last, false, shape});
  if (recipe.isBgr && axes.channels >= 3) steps.emplace_back("swapped the first and third channel");
  if (!options.mean.empty() || !options.deviation.empty())
    steps.push_back(formulaOf("value", recipe));
  return normalized(cast(array, DType::Float32), true, axes, recipe);
}

ImageRecipe imageRecipe(const Model& model, TensorRef tensor, const ImageOptions& options) {
  const TensorType& type = model.graphs[tensor.graph].tensors[tensor.tensor].type;
  ImageRecipe recipe = recipeByType(type);
  const bool isGiven = !options.mean.empty() && !options.deviation.empty();
  // As in Google's Task Library, uint8 takes the pixels whatever the metadata says.
  const bool takesPixels =
      type.dtype == DType::Uint8 && options.mean.empty() && options.deviation.empty();
  if (!isGiven && !takesPixels && (isFloat(type.dtype) || type.isQuantized())) {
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
  recipe.resampling = options.resampling;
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
  Value result = normalized(
      resizeImage(image, axes->height, axes->width, channels, recipe.resize, recipe.resampling),
      false, *axes, recipe);

  if (axes->height != source[0] || axes->width != source[1]) {
    steps.push_back(fmt::format("{} the image to {}×{}",
                                kResizeSteps[static_cast<size_t>(recipe.resize)], axes->width,
                                axes->height));
  }
  const std::string_view before = colourName(source[2], false);
  const std::string_view after = colourName(channels, recipe.isBgr);
  if (before != after) steps.push_back(fmt::format("converted {} to {}", before, after));
  if (axes->hasChannelsFirst) steps.emplace_back("put the channels first");
  steps.push_back(formulaOf("pixel", recipe));
  if (isFloat(dtype) || tensor.type.isQuantized()) return result;
  for (float& real : result.writable<float>()) real = std::round(real);
  return cast(result, dtype);
}

}  // namespace cs
