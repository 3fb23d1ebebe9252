#pragma once

#include "core/diagnose/compare/comparison.h"

// Small networks with known faults, and references for them.

namespace cs::test {

constexpr int kLayers = 5;
inline Shape image() { return {1, 6, 6, 6}; }

enum class Plant : uint8_t { Nothing, Weights, Activation, Clipping, CoarseScale, BiasScale };

/// A chain of convolutions, with a fault in layer `at`. An int8 one starts with a QUANTIZE.
ModelPtr chain(bool isInt8, const std::string& prefix, Plant plant = Plant::Nothing, int at = -1);
/// Pixel coordinates beside scores.
ModelPtr detector(bool isInt8);

/// What the model computes on the default input. Without names, also channels first.
Reference dumpOf(const ModelPtr& model, bool keepsNames, Rounding rounding = Rounding::Double);
/// The same for this input, with names.
Reference dumpOf(const ModelPtr& model, const Value& input);

/// On the default input.
Comparison against(const ModelPtr& model, const ModelPtr& reference,
                   const CompareRequest& request = {});

}  // namespace cs::test
