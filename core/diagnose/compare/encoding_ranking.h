#pragma once

#include "core/diagnose/compare/comparison.h"

namespace cs {

/// What a gain is measured against.
enum class GainBaseline : uint8_t {
  Reference,
  /// A dump of the model's own integers holds its losses too. It still tells where it is far off:
  /// kernels differ by a step, and only a coarse step makes that much of it.
  UnroundedRun,
};

/// The encodings that lose most, or most needlessly, ranked by what the outputs gain in a run
/// without each loss. Where an operator is at fault, its operands stand in for the outputs. It
/// takes a few runs for each record of the sample, whatever the model's size.
std::vector<EncodingLoss> rankEncodingLosses(const DataFlow& flow, const Runner& runner,
                                             const Comparison& comparison,
                                             const std::vector<const RecordValues*>& sample,
                                             GainBaseline baseline);

/// The loss that the outputs owe most of their error to, if it could be avoided or they do not
/// pass; with `precedesFault`, one that has already ruined a faulty operator's operands. Else null.
const EncodingLoss* lossToBlame(const Comparison& comparison, bool precedesFault);

}  // namespace cs
