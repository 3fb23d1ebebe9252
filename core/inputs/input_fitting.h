#pragma once

#include "core/data/data_set.h"
#include "core/inputs/input_images.h"

// From data as it comes to the value that a tensor takes. Every step adds a line to `notices`, and
// data that does not fit throws an Error showing both shapes and types.

namespace cs {

/// Adds a batch axis, lets dynamic dimensions follow the data, and narrows or quantizes it.
Value fitInput(const Value& data, const Tensor& tensor, std::vector<std::string>& notices);

/// Raw bytes or text as an array for the tensor; with `isSequence`, as many as they hold, stacked.
/// Other data is returned as it is.
Value arrayFor(const Datum& datum, const Tensor& tensor, bool isSequence,
               std::vector<std::string>& notices);

/// Any form of data as an array for a tensor of `model`, which has yet to be fitted.
Value arrayFor(const Datum& datum, const Model& model, TensorRef tensor, const ImageOptions& image,
               std::vector<std::string>& notices);

/// The same for the same seed. Floats lie in [-1, 1), and plain integers, often indices, are 0
/// or 1.
Value randomValue(const TensorType& type, uint64_t seed);

/// Every element is the real number, or the string, that `text` spells.
Value constantValue(const TensorType& type, const std::string& text);

}  // namespace cs
