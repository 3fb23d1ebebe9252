#pragma once

#include <QString>

#include "core/analysis/model_summary.h"

namespace cs {

struct Theme;

/// Builds the rich text of the inspector and the model page. All that comes from a model is
/// escaped. Links are "node:G:N", "tensor:G:T", "graph:G:0" and "channels:G:T".
class PropertyPage {
 public:
  PropertyPage(const ModelFacts& facts, const Theme& theme) : facts_(facts), theme_(theme) {}

  /// With the inputs and outputs of the subgraph `entry`.
  void addModel(int32_t entry);
  void addNode(NodeRef node, bool ranThroughFloat);
  void addNodes(int32_t graph, const std::vector<NodeId>& nodes);
  void addTensor(TensorRef tensor);

  QString html() const { return html_ + (isInTable_ ? "</table>" : ""); }

 private:
  /// Whether each operand says where it comes from.
  enum class Sources : uint8_t { Hidden, Shown };

  void addTitle(const QString& html);
  void addHeading(const QString& text);
  void addRow(std::string_view name, const QString& html);
  void addProperties(const QString& heading, const std::vector<Property>& properties);
  void addOperands(const QString& heading, int32_t graph,
                   const std::vector<OperandSummary>& operands, Sources sources = Sources::Hidden);
  void addCost(const Cost& cost);
  void addChannels(TensorRef tensor);
  QString nodeLink(NodeRef node) const;
  QString faint(const QString& html) const;

  const ModelFacts& facts_;
  const Theme& theme_;
  QString html_;
  bool isInTable_ = false;
};

}  // namespace cs
