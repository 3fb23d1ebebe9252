#pragma once

#include "core/inputs/input_images.h"
#include "core/inputs/input_text.h"

// From data as it comes to the value that a tensor takes. Every step adds a line to `notices`, and
// data that does not fit throws an Error showing both shapes and types.

namespace cs {

/// With a batch axis added, dynamic dimensions following the data, or ones and flattening undone.
/// Nothing if it cannot fit.
std::optional<Shape> fittedShape(const Shape& data, const Tensor& tensor);
/// Gives the data that shape, and converts or quantizes it.
Value fitInput(const Value& data, const Tensor& tensor, std::vector<std::string>& notices);

/// Any form of data as an array for a tensor of `model`, which has yet to be fitted. A sound gives
/// its first window.
Value arrayFor(const Datum& datum, const Model& model, TensorRef tensor, const ImageOptions& image,
               std::vector<std::string>& notices, const SoundOptions& sound = {});

void noteStep(std::vector<std::string>& notices, const Tensor& tensor, const std::string& step);
[[noreturn]] void rejectData(const Tensor& tensor, const std::string& data);
/// Whether a double holds the integer that was written, and the type does too.
bool isWholeIn(double number, DType dtype);
/// How many of the reals lie more than a step outside what their stored values stand for.
int64_t clippedCount(const Value& reals, const Value& stored);

/// The same for the same seed. Floats lie in [-1, 1), and plain integers, often indices, are 0
/// or 1.
Value randomValue(const TensorType& type, uint64_t seed);

/// Every element is the real number, or the string, that `text` spells.
Value constantValue(const TensorType& type, const std::string& text);

}  // namespace cs
