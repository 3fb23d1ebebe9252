#pragma once

#include "widgets/compare/compare_actions.h"
#include "widgets/panel.h"

class QLabel;
class QPushButton;
class QStackedWidget;
class QTabBar;

namespace cs {

class DifferencePage;
class ErrorChart;
class InquiryBar;
class TablePage;

/// Holds the model against a reference on the current inputs, and selects the operator to blame.
class ComparePanel : public Panel {
  Q_OBJECT

 public:
  explicit ComparePanel(Document& document);

  void addTo(QMenu& menu) const { actions_.addTo(menu); }
  const CompareActions& commands() const { return actions_; }

 private:
  QWidget* makeBar();
  QWidget* makeMatchesPage();
  void refresh() override;
  void showState();
  void showVerdict();
  void followSelection();
  void selectCulprit();
  void announce();

  Document& document_;
  CompareActions actions_;
  ComparisonPtr shown_;
  /// The revisions of the reference for which the panel came forward, and selected the culprit.
  int64_t revealedFor_ = 0;
  int64_t announcedFor_ = 0;
  QLabel* verdict_;
  QWidget* verdictArea_ = nullptr;
  InquiryBar* progress_;
  QWidget* bar_ = nullptr;
  QPushButton* reference_ = nullptr;
  QTabBar* tabs_;
  QStackedWidget* pages_;
  ErrorChart* chart_;
  TablePage* errors_;
  DifferencePage* difference_;
  TablePage* channels_;
  TablePage* causes_;
  TablePage* matches_;
  TablePage* positions_;
  QLabel* nothing_;
  NextStepButton* step_;
};

}  // namespace cs
