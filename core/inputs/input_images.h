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
};

/// What `options` leave open follows the model's metadata. Without any, the pixels span an 8-bit
/// tensor's stored range, and 0 to 1 in a real one. Throws for options that make no sense.
ImageRecipe imageRecipe(const Model& model, TensorRef tensor, const ImageOptions& options);

/// "127.5" or "123.7,116.3,103.5", to six digits.
std::string formatChannelNumbers(const std::vector<float>& numbers);

/// The image in the tensor's shape: as reals, or in its type if that is a plain integer. Nothing if
/// the tensor does not look like an image.
Value imageFor(const Value& image, const Tensor& tensor, const ImageRecipe& recipe,
               std::vector<std::string>& steps);

}  // namespace cs
