#pragma once

#include "core/analysis/model_facts.h"
#include "core/passes/optimize.h"
#include "widgets/latest_job.h"
#include "widgets/panel.h"

class QMenu;
class QTabWidget;

namespace cs {

class CataloguePage;
class ComparisonWindow;
class Document;
class HistoryList;
class InquiryBar;
class Paragraph;
class RuleActions;

/// The catalogue of passes, the history, and what the last edit did.
class PassesPanel : public Panel {
  Q_OBJECT

 public:
  explicit PassesPanel(Document& document);

  /// Its actions, and an entry for each pass.
  void addTo(QMenu& menu);
  /// It is enabled while operators are selected.
  QAction* writeRuleAction() const;
  QAction* simplifyAction() const { return simplify_; }
  QAction* fitAction() const { return fit_; }

 Q_SIGNALS:
  void sourceRequested(const QString& path, int line);

 private:
  QWidget* makeHistoryPage();
  QWidget* makeReport();
  void refresh() override;
  void refreshReport();
  void updateActions();
  void apply(const std::string& title, OptimizeRequest request);
  void showComparison();

  Document& document_;
  QAction* simplify_;
  QAction* levelO1_;
  QAction* fit_;
  QAction* resizable_;
  QAction* compare_;
  QAction* copy_;
  RuleActions* rules_;
  QTabWidget* tabs_;
  CataloguePage* catalogue_;
  HistoryList* history_;
  QWidget* report_ = nullptr;
  Paragraph* title_;
  Paragraph* difference_;
  Paragraph* fired_;
  Paragraph* unmended_;
  Paragraph* verdict_;
  InquiryBar* progress_;
  ComparisonWindow* comparison_ = nullptr;
  std::weak_ptr<const ModelFacts> reported_;
  LatestJob differenceJob_;
};

}  // namespace cs
