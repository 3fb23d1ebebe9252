#pragma once

#include "core/analysis/model_facts.h"
#include "widgets/latest_job.h"
#include "widgets/panel.h"

class QListWidget;

namespace cs {

class Document;

/// What makes the model invalid, and its oddities. Each links to its operator.
class ProblemsPanel : public Panel {
  Q_OBJECT

 public:
  explicit ProblemsPanel(Document& document);

 private:
  void refresh() override;
  void check();
  void add(const std::vector<Finding>& findings, const QColor& colour);

  Document& document_;
  QListWidget* list_;
  std::vector<Finding> overlaps_;
  /// By row.
  std::vector<std::optional<NodeRef>> nodes_;
  LatestJob job_;
};

}  // namespace cs
