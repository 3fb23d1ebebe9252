#pragma once

#include "widgets/compare/compare_actions.h"
#include "widgets/panel.h"

class QLabel;
class QProgressBar;
class QPushButton;
class QStackedWidget;
class QTabBar;
class QTimer;

namespace cs {

class DifferencePage;
class ErrorChart;
class TablePage;

/// Holds the model against a reference on the current inputs, and selects the operator to blame.
class ComparePanel : public Panel {
  Q_OBJECT

 public:
  explicit ComparePanel(Document& document);

  void addTo(QMenu& menu) const { actions_.addTo(menu); }

 private:
  QWidget* makeBar();
  QWidget* makeProgress();
  QWidget* makeInvitation();
  QWidget* makeMatchesPage();
  void refresh() override;
  void showState();
  void showVerdict();
  void showProgress();
  void followSelection();
  void announce(bool isFresh);

  Document& document_;
  ComparisonSource source_;
  CompareActions actions_;
  ComparisonPtr shown_;
  QLabel* verdict_;
  QWidget* busy_ = nullptr;
  QProgressBar* progress_;
  QTimer* ticker_;
  QWidget* bar_ = nullptr;
  QPushButton* reference_ = nullptr;
  QTabBar* tabs_;
  QStackedWidget* pages_;
  ErrorChart* chart_;
  TablePage* errors_;
  DifferencePage* difference_;
  TablePage* channels_;
  TablePage* matches_;
  QLabel* nothing_;
};

}  // namespace cs
