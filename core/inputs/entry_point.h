#pragma once

#include "core/ir/model.h"

namespace cs {

/// Where a run starts: subgraph 0, or the subgraph of a signature.
struct EntryPoint {
  struct Port {
    TensorId tensor;
    /// What a signature calls it. May be empty.
    std::string alias;
  };

  int32_t graph = 0;
  /// In the graph's order, whatever the signature's.
  std::vector<Port> inputs;
  std::vector<Port> outputs;
};

/// Subgraph 0 for an empty key. Throws, listing the keys, if there is no such signature.
EntryPoint entryPoint(const Model& model, const std::string& signatureKey = {});

}  // namespace cs
