#pragma once

#include "core/diagnose/compare/encoding_loss.h"
#include "core/ir/value.h"

// What a quantized type loses of given real numbers, and why. No model runs here.

namespace cs {

class EncodingSurvey {
 public:
  /// The type is quantized with one scale. Channels lie along `axis`.
  EncodingSurvey(TensorType type, int64_t axis);

  void add(const Value& reals);

  /// The width of the least range that would hold the numbers, and of the type's.
  double span() const;
  double range() const { return high_ - low_; }
  /// Fills in all but the operator, the tensor and the effect on the outputs.
  EncodingLoss loss() const;

 private:
  struct Channel {
    int64_t count = 0;
    double signal = 0;
    double clipping = 0;
    double rounding = 0;
    int64_t clipped = 0;
    float least = 0;
    float most = 0;
  };

  Channel whole() const;
  double spanOf(float least, float most) const;
  double unequalChannels() const;

  TensorType type_;
  int64_t axis_;
  float low_;
  float high_;
  std::vector<Channel> channels_;
  /// The least number that is in the upper half of the type's range or near it.
  float leastUnmasked_ = 0;
};

/// How many times larger the largest weight is than that of a typical output channel, in steps.
/// About 1 for weights that are quantized by channel.
double weightHeadroom(const Value& weights, int64_t channels);

/// Fills in the cause and the words.
void blameSharedScale(EncodingLoss& loss, std::string_view part, double fold);
void blameWeights(EncodingLoss& loss, const TensorType& weights, double headroom);

}  // namespace cs
