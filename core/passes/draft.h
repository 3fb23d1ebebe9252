#pragma once

#include "core/passes/rewriter.h"

namespace cs {

/// The steps from which a user puts a change of one graph together, in a rule or by hand. A step
/// that throws has changed nothing.
class Draft {
 public:
  virtual ~Draft() = default;

  virtual const Rewriter& graph() const = 0;
  /// As the steps so far have left it. Throws if they have removed it.
  virtual const RewriterNode& node(NodeId id) const = 0;

  /// An empty name is filled in, here and in `add`.
  virtual TensorId constant(const Value& value, const std::string& name) = 0;
  /// With results as for `declareResults`.
  virtual std::vector<TensorId> add(RewriterNode node, std::vector<Tensor> results) = 0;
  /// `fresh` writes the operator's results in its stead.
  virtual void replace(NodeId id, RewriterNode fresh) = 0;
  /// Whoever reads `old` gets `value`.
  virtual void forward(TensorId old, TensorId value) = 0;
  /// Throws if its results are still in use.
  virtual void remove(NodeId id) = 0;

 protected:
  /// Sets the options that only repeat what the operands and these results say.
  void fitOptions(RewriterNode& node, const std::vector<Tensor>& results) const;
  std::vector<Tensor> resultsOf(const Node& node) const;
};

/// What a new operator's result is, unless the user or its rule says otherwise: like its data.
Tensor usualResult(const Rewriter& graph, const Node& node);

}  // namespace cs
