#pragma once

#include "core/quantize/workshop.h"
#include "core/quantize/yardstick.h"

namespace cs {

/// Tensors that share one encoding, and what rounding them to it alone does to the results.
struct RoundingSite {
  struct Reader {
    NodeId node;
    /// If only it reads them rounded.
    Noises noises{};
  };

  /// The operators that compute them. None for an input.
  std::vector<NodeId> makers{};
  /// The other operators that read them in integers.
  std::vector<Reader> readers{};
  Noises noises{};
};

/// For the graph that the setup's signature starts in. `model` is a stock's, and `precisions` what
/// its operators have become. Each site is rounded in runs that are otherwise float, on a few
/// records.
std::vector<RoundingSite> measureSites(const ModelPtr& model, const Precisions& precisions,
                                       const Ranges& ranges, DType dtype, TrialSetup setup);

}  // namespace cs
