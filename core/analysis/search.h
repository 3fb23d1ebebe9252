#pragma once

#include "core/analysis/model_facts.h"

namespace cs {

/// An operator, or else a tensor that no operator computes.
struct Found {
  int32_t graph;
  NodeId node = kNoNode;
  TensorId tensor = kNoTensor;
  bool operator==(const Found&) const = default;
};

/// What meets every term of the query, in the file's order. Case does not matter.
///
///     attn          a part of the name or of the operator's type, or an element type
///     /q$/          a regular expression on the name
///     op:ADD        name:…, type:int8 and shape:1x?x8 ask for only that
///     1x32x32x16    a shape, in which ? is any size
///     #12           an operator's index
///     A > B         an operator that meets B and reads one that meets A
///
/// Throws if a regular expression is malformed.
std::vector<Found> search(const ModelFacts& facts, std::string_view query,
                          const std::stop_token& stop = {});

/// Those found, and the readers of the tensors found.
std::vector<NodeRef> operatorsShowing(const ModelFacts& facts, const std::vector<Found>& found);

}  // namespace cs
