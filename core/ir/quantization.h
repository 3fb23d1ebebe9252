#pragma once

#include <memory>
#include <string>
#include <variant>

#include "core/ir/shape.h"

namespace cs {

struct CustomQuantization {
  std::string bytes;
  bool operator==(const CustomQuantization&) const = default;
};

/// Scales and zero points are tensors of the same graph, which no operator lists.
struct BlockQuantization {
  int32_t scales = -1;
  int32_t zeroPoints = -1;
  int32_t blockSize = 0;
  /// TFLite's multi-axis form, whose scale layout is not published.
  bool isMultiAxis = false;
  Ints axes{};
  bool operator==(const BlockQuantization&) const = default;
};

struct MxQuantization {
  int32_t axis = 0;
  bool operator==(const MxQuantization&) const = default;
};

/// real = (stored - zeroPoint) * scale, with one pair for the tensor or one per index of `axis`.
struct Quantization {
  std::vector<float> scales{};
  Ints zeroPoints{};
  int32_t axis = 0;
  std::vector<float> min{};
  std::vector<float> max{};
  /// Where set, it replaces the scales and zero points.
  std::variant<std::monostate, CustomQuantization, BlockQuantization, MxQuantization> details{};

  bool isPerChannel() const { return scales.size() > 1; }
  float scale(int64_t channel = 0) const { return scales[isPerChannel() ? channel : 0]; }
  int64_t zeroPoint(int64_t channel = 0) const {
    return zeroPoints.empty() ? 0 : zeroPoints[zeroPoints.size() > 1 ? channel : 0];
  }
  bool operator==(const Quantization&) const = default;
};

using QuantizationPtr = std::shared_ptr<const Quantization>;

inline QuantizationPtr perTensorQuantization(float scale, int64_t zeroPoint) {
  return std::make_shared<Quantization>(Quantization{.scales = {scale}, .zeroPoints = {zeroPoint}});
}

}  // namespace cs
