#pragma once

#include "core/data/image.h"
#include "core/inputs/input_request.h"
#include "core/ir/model.h"

namespace cs {

/// How an image becomes a tensor, with every default filled in.
struct ImageRecipe {
  ResizeMode resize = ResizeMode::Stretch;
  bool isBgr = false;
  /// real = (pixel - mean) / deviation, with one number or one for each of the tensor's channels.
  std::vector<float> mean{0};
  std::vector<float> deviation{1};
  /// Where those come from: "the model's metadata".
  std::string origin{};
  Resampling resampling = Resampling::Pillow;
};

/// A way of normalizing pixels that is in common use.
struct PixelConvention {
  /// "-1..1".
  std::string_view name;
  std::vector<float> mean;
  std::vector<float> deviation;

  /// What the pixels from 0 to 255 become.
  float least() const;
  float most() const;
};
/// The narrowest first.
const std::vector<PixelConvention>& pixelConventions();
/// The narrowest that holds these numbers, to within `slack`, and has negative ones if they do.
/// Null if it would be many times wider.
const PixelConvention* conventionHolding(float least, float most, float slack, int64_t channels);

struct ImageAxes {
  int64_t height;
  int64_t width;
  int64_t channels;
  bool hasChannelsFirst;
  Shape shape;
};
/// Nothing unless the shape is that of one picture, with two sides of several pixels.
std::optional<ImageAxes> pictureAxes(const Shape& shape);

/// What `options` leave open follows the model's metadata. Without any, they are a guess from the
/// tensor's type and range. Throws for options that make no sense.
ImageRecipe imageRecipe(const Model& model, TensorRef tensor, const ImageOptions& options);

/// "127.5" or "123.7,116.3,103.5", to six digits.
std::string formatChannelNumbers(const std::vector<float>& numbers);

/// The image in the tensor's shape: as reals, or in its type if that is a plain integer. Nothing if
/// the tensor does not look like an image.
Value imageFor(const Value& image, const Tensor& tensor, const ImageRecipe& recipe,
               std::vector<std::string>& steps);

/// An array in its tensor's shape, with the channel order, mean and deviation that the options
/// give.
Value normalizedArray(const Value& array, const ImageOptions& options,
                      std::vector<std::string>& steps);

}  // namespace cs
