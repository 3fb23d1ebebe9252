#pragma once

#include <optional>

#include "core/ir/model.h"

// The metadata in which TFLite's converter says which operators must run before which, although no
// tensor connects them.

namespace cs {

constexpr std::string_view kControlDependencies = "model_control_dependencies";

struct ControlEdge {
  NodeId before;
  NodeId after;
};
/// By subgraph.
using ControlEdges = std::vector<std::vector<ControlEdge>>;

/// None if the entry is malformed, or of another version.
std::optional<ControlEdges> decodeControlEdges(std::string_view bytes);
std::string encodeControlEdges(const ControlEdges& edges);

}  // namespace cs
