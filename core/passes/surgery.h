#pragma once

#include <unordered_map>

#include "core/passes/draft.h"

namespace cs {

/// An edit by hand, of any number of steps, on a copy of a model. Unlike a rule it may change
/// types, and the graph need be valid only at the end.
class Surgery final : public Draft {
 public:
  /// The model must outlive it.
  Surgery(const Model& model, int32_t graph);
  Surgery(const Surgery&) = delete;
  Surgery& operator=(const Surgery&) = delete;
  ~Surgery() override = default;

  const Rewriter& graph() const override { return rewriter_; }
  const RewriterNode& node(NodeId id) const override;
  TensorId constant(const Value& value, const std::string& name) override;
  std::vector<TensorId> add(RewriterNode node, std::vector<Tensor> results) override;
  void replace(NodeId id, RewriterNode fresh) override;
  /// New operators from which `value` is computed go on reading `old`. An output keeps its name.
  void forward(TensorId old, TensorId value) override;
  void remove(NodeId id) override;

  /// For all its readers. The value is as `Rewriter::value` gives it, in any shape.
  void setWeights(TensorId constant, const Value& value);
  TensorId addInput(Tensor tensor);
  /// What only the former outputs needed goes.
  void setOutputs(std::vector<TensorId> outputs);

  /// For steps of other kinds.
  Rewriter& rewriter() { return rewriter_; }
  void note(std::string notice) { result_.notices.push_back(std::move(notice)); }

  /// Infers the types again. Throws, naming the operator, if the model has become invalid.
  PassResult finish() &&;

 private:
  void succeed(const RewriterNode& old, RewriterNode fresh);
  void settleTypes();
  std::vector<NodeId> newOperatorsBefore(TensorId id) const;
  void noteUnusedOperators();

  const Model& original_;
  PassResult result_;
  Rewriter rewriter_;
  std::unordered_map<NodeId, NodeId> successors_;
  /// The operators that have been added, each as its latest successor.
  std::vector<bool> isNew_;
  /// Tensors that have lost a reader, and go at the end if it was their last.
  std::vector<TensorId> doubtful_;
  bool areTypesStale_ = false;
};

/// One graph with nothing in it, and for TFLite a signature that follows its ports.
Model emptyModel(Format format);

/// Throws unless runs can start in the graph, since a caller depends on the ports of any other.
void requireEntryGraph(const Model& model, int32_t graph);

}  // namespace cs
