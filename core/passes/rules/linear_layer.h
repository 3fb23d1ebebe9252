#pragma once

#include "core/passes/match.h"

namespace cs::passes {

/// An operator that gives each output channel weights and a bias of its own: a convolution,
/// FULLY_CONNECTED or INSTANCE_NORM. A scale or shift next to it can go into those constants.
/// Each step throws if this operator's constants cannot take it.
class LinearLayer {
 public:
  LinearLayer(Edit& edit, const RewriterNode& node);

  /// The constant as one float for each output channel. Throws if it varies along another axis.
  Value perOutputChannel(TensorId constant) const;

  void scaleOutputs(const Value& factors);
  void shiftOutputs(const Value& amounts);
  /// One factor for each channel that the weights read, or one for all.
  void scaleInputs(const Value& factors);
  /// Of FULLY_CONNECTED, since a convolution's padding would not be shifted.
  void shiftInputs(const Value& amounts);
  /// Makes it compute its own result plus that of `other`, which has the same input.
  void add(const LinearLayer& other);
  /// Keeps `count` output channels from `first` on.
  void cutOutputs(int64_t first, int64_t count);

  Value weights() const;
  /// Zeros if there is none.
  Value bias() const;

  /// The node's successor, with the new constants.
  RewriterNode build() const;
  /// Replaces the root with it, under the root's activation.
  void replaceRoot() const;

 private:
  Edit& edit_;
  const RewriterNode& node_;
  size_t biasIndex_;
  /// Of the weights, and of the result.
  int64_t weightsAxis_;
  int64_t resultAxis_;
  int64_t channels_;
  /// Empty while unchanged.
  Value weights_;
  Value bias_;
};

/// The constant as `size` floats along `axis` of a tensor of that rank. Throws if it varies along
/// another axis.
Value alongAxis(const Value& constant, int64_t rank, int64_t axis, int64_t size);

/// Absorbs the constants "scale" and "shift", where they matched, into the operator "layer".
Outcome absorbScaleAndShift(Match& m);

}  // namespace cs::passes
