#pragma once

#include "core/ir/model.h"

namespace cs {

/// What a model's TFLITE_METADATA entry says about one input or output.
struct PortMetadata {
  /// What it holds: "location", "score".
  std::string name;
  /// Of sound; else 0.
  int64_t sampleRate = 0;
  /// real = (pixel - mean) / deviation, with one number for all channels or one for each.
  std::vector<float> mean;
  std::vector<float> deviation;
  /// The least and greatest values that it is said to take, for all channels or for each.
  std::vector<float> min;
  std::vector<float> max;
  /// The packed file with a label for each index of the last axis.
  std::string axisLabels;
  /// The packed file with a label for each value.
  std::string valueLabels;
};

/// Empty for a tensor that it does not describe. Throws if the entry is damaged.
PortMetadata portMetadata(const Model& model, TensorRef tensor);

}  // namespace cs
