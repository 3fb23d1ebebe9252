#pragma once

#include "core/analysis/model_facts.h"
#include "core/data/npy.h"
#include "core/run/trial_setup.h"

// Cutting some operators out of a model, as a model that runs.

namespace cs {

struct Cut {
  Model model;
  /// The tensors of the whole model that have become its inputs.
  std::vector<TensorRef> inputs;
};

/// The operators on any path from one to the other, with both. Throws if there is no path.
std::vector<NodeId> operatorsBetween(const ModelFacts& facts, NodeRef from, NodeRef to);

/// Operators that compute their operands from constants alone come along, and so do the subgraphs
/// that they call. Without `outputs`, those are the results that are used outside the cut, or not
/// at all.
Cut cutOut(const ModelFacts& facts, int32_t graph, const std::vector<NodeId>& nodes,
           std::vector<TensorId> outputs = {});

/// A whole subgraph, with its ports in their order and the signatures that start in it.
Cut cutOutSubgraph(const ModelFacts& facts, int32_t graph);

/// The key of the first signature that starts in the subgraph; empty if none does.
std::string signatureOfGraph(const Model& model, int32_t graph);

struct CapturedValues {
  std::vector<Value> values;
  /// What was done to the inputs.
  std::vector<std::string> notices;
};

/// Runs the whole model on the setup's record, or else on the first, until each of `tensors` has
/// had a value. Throws if one never does. An error of the run begins with `label`, if there is one.
CapturedValues runUntilKnown(const ModelPtr& model, const std::vector<TensorRef>& tensors,
                             TrialSetup setup, const std::string& label = {});

/// Writes the values beside the cut's file, "block.circle", as "block.inputs.npz", which it
/// returns. Throws if there are none.
std::string saveCutInputs(const Cut& cut, const std::vector<Value>& values,
                          const std::string& modelPath);

}  // namespace cs
