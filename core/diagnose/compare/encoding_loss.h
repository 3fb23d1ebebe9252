#pragma once

#include "core/ir/node.h"

namespace cs {

/// What one tensor loses by being quantized as it is, and what that costs the outputs.
struct EncodingLoss {
  enum class Cause : uint8_t {
    /// Nothing but the number of levels.
    FewBits,
    Clipping,
    WideRange,
    UnequalChannels,
    /// It shares the range of a CONCATENATION with far larger values.
    SharedScale,
    Mask,
    UnequalWeights,
  };

  /// The operator that chose the range, or has the weights; kNoNode for an input of the graph.
  NodeId node = kNoNode;
  TensorId tensor = kNoTensor;
  Cause cause = Cause::FewBits;
  /// "the ranges of its result's channels differ 55-fold", and what to do about it.
  std::string reason{};
  std::string remedy{};

  /// The SQNR that clipping alone would leave, and that rounding alone would.
  double clippingDb = 0;
  double coarsenessDb = 0;
  /// The same for each channel. Empty for weights.
  std::vector<double> channelClippingDb{};
  std::vector<double> channelCoarsenessDb{};
  /// How much less noise the same type would have with a better range or scale.
  double avoidableDb = 0;

  /// What the output that gains most does in a run without this loss. That is measured before a
  /// softmax, where luck cannot make it.
  double gainDb = 0;
  /// Its standard error, which is large where there are few scores.
  double gainErrorDb = 0;
  /// That output, or its logits if they are worse off; whether only a joined part of it; and its
  /// SQNR with and without the loss.
  TensorId shownAt = kNoTensor;
  bool isInPart = false;
  double outputDb = 0;
  double outputDbWithout = 0;
  /// Whether those are measured against the model's run without rounding, not the reference.
  bool isAgainstUnrounded = false;
  /// How many losses of its kind had to go together for that gain.
  int64_t together = 1;
};

/// As the JSON has it: "clipping", "shared_scale".
std::string_view nameOf(EncodingLoss::Cause cause);

}  // namespace cs
