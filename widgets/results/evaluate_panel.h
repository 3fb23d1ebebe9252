#pragma once

#include "widgets/panel.h"
#include "widgets/results/evaluate_actions.h"

class QLabel;
class QPushButton;
class QStackedWidget;
class QTabBar;

namespace cs {

class ConfusionPage;
class Gallery;
class InquiryBar;
class Paragraph;
class TablePage;

/// Scores the model on a data set, and leads from a record that has changed to the operator.
class EvaluatePanel : public Panel {
  Q_OBJECT

 public:
  explicit EvaluatePanel(Document& document);

  void addTo(QMenu& menu) const { actions_.addTo(menu); }
  const EvaluateActions& commands() const { return actions_; }

 Q_SIGNALS:
  void recordPicked();
  void comparisonRequested();

 private:
  QWidget* makeBar();
  void refresh() override;
  void showState();
  void showPage();
  void pick(int64_t record);
  void followComparison();

  Document& document_;
  EvaluateActions actions_;
  EvaluationPtr shown_;
  ComparisonPtr followed_;
  int64_t revealedFor_ = 0;
  Paragraph* summary_;
  Paragraph* advice_;
  QPushButton* followsAdvice_;
  QLabel* lead_;
  InquiryBar* progress_;
  QWidget* bar_ = nullptr;
  QTabBar* tabs_;
  QStackedWidget* pages_;
  Gallery* gallery_;
  TablePage* classes_;
  ConfusionPage* confusion_;
  TablePage* outputs_;
  TablePage* tries_;
  TablePage* positions_;
  QLabel* nothing_;
  NextStepButton* step_ = makeStepButton();
};

}  // namespace cs
