#pragma once

#include "core/workspace/session_state.h"
#include "widgets/latest_job.h"
#include "widgets/panel.h"

class QComboBox;

namespace cs {

class AnswerView;
class Document;
class Paragraph;
class ScoreChart;

/// The current record with its answer. That is the debugger's once its run has finished, and until
/// then the answer of a run of the panel's own.
class ResultsPanel : public Panel {
  Q_OBJECT

 public:
  explicit ResultsPanel(Document& document);

 private:
  /// What a sequence's answers depend on.
  struct Subject {
    FactsPtr facts;
    RecordsPtr records;
    ReferencePtr reference;
    RunOptions options;
    std::optional<ResultForm> form;

    bool operator==(const Subject&) const = default;
  };

  void refresh() override;
  /// `outputs` may be empty.
  void findAnswers(std::vector<Value> outputs);
  void findScores();

  Document& document_;
  QComboBox* form_;
  Paragraph* answer_;
  AnswerView* view_;
  ScoreChart* chart_;
  Subject subject_;
  /// The revisions of the inputs and of a finished run whose answers are shown.
  std::pair<int64_t, int64_t> answered_{-1, -1};
  LatestJob answers_;
  LatestJob scores_;
};

}  // namespace cs
