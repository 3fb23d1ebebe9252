#pragma once

#include <QWidget>

#include "core/analysis/model_facts.h"
#include "widgets/latest_job.h"
#include "widgets/passes/pass_list.h"

class QCheckBox;
class QLabel;
class QLineEdit;
class QToolButton;

namespace cs {

class Document;
class Paragraph;
class PassDetails;
class RuleSurvey;
class TracebackLabel;

/// The passes, the matches of the chosen one, and the buttons that apply it.
class CataloguePage : public QWidget {
  Q_OBJECT

 public:
  /// `simplify` gets a button beside the search field. Under it, `resizable` gets a check box and
  /// `fit` a button.
  CataloguePage(Document& document, QAction* simplify, QAction* resizable, QAction* fit);

  /// Counts the matches if the model has changed, and follows the selection.
  void refresh();
  void choose(const PassDef& pass);

 Q_SIGNALS:
  void sourceRequested(const QString& path, int line);

 private:
  QLayout* makeButtons();
  PassSettings settings() const;
  void count();
  void showCounts(bool opensFamilies);
  void explain(const PassDef& pass, NodeRef node);
  void choosePass();
  void lightMatches();
  void followSelection();
  void updateButtons();
  /// Of the chosen pass. Empty while they are being counted.
  std::span<const MatchSite> matches() const;
  std::set<NodeRef> selectedMatches() const;
  void step(int64_t by);
  void apply(std::optional<std::set<NodeRef>> roots);

  Document& document_;
  QLineEdit* search_;
  QCheckBox* resizable_;
  PassList* list_;
  PassDetails* details_;
  Paragraph* reason_;
  TracebackLabel* failure_;
  RuleSurvey* rules_;
  QLabel* position_;
  QToolButton* previous_ = nullptr;
  QToolButton* next_ = nullptr;
  QToolButton* applyOne_ = nullptr;
  QToolButton* applySelected_ = nullptr;
  QToolButton* applyAll_ = nullptr;

  /// The model that was last asked about, and the one that `matches_` are of.
  FactsPtr asked_;
  FactsPtr counted_;
  int64_t countedFile_ = -1;
  MatchesByPass matches_;
  /// Why they cannot be counted.
  QString problem_;
  /// Why the chosen rule could not be applied.
  QString refusal_;
  int64_t current_ = 0;
  LatestJob countJob_;
  LatestJob reasonJob_;
};

}  // namespace cs
