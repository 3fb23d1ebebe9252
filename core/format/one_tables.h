#pragma once

#include "core/ir/model.h"

// The metadata tables of Samsung ONE: a count, then for each entry a key, a length and a payload.

namespace cs {

constexpr std::string_view kSourceTable = "ONE_source_table";
constexpr std::string_view kOperatorTable = "ONE_op_table";
constexpr std::string_view kExecutionPlanTable = "ONE_execution_plan_table";

/// Gives every node its origins. Where the tables are missing or silent, a node is its own origin.
void readOrigins(Model& model);

/// Stores the sources, and the origins of subgraph 0, which is all that the tables can hold.
void writeOrigins(Model& model);

bool isOriginTable(const Metadata& entry);

struct PlanEntry {
  uint32_t order;
  /// In the arena: the output, then scratch buffers.
  std::vector<uint32_t> offsets;
};

/// The stored plan of subgraph 0, by operator; empty if there is none. Throws if it is malformed.
std::map<NodeId, PlanEntry> readExecutionPlan(const Model& model);

}  // namespace cs
