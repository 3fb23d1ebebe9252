#include "widgets/results/results_panel.h"

#include <QComboBox>

#include "core/diagnose/match/reference.h"
#include "widgets/document.h"
#include "widgets/paragraph.h"
#include "widgets/parts.h"
#include "widgets/results/answer_view.h"
#include "widgets/results/score_chart.h"
#include "widgets/text.h"
#include "widgets/theme.h"

namespace cs {
namespace {

using ContentPtr = std::shared_ptr<const AnswerView::Content>;

std::string inWords(const OutputMeaning& meaning, const Prediction& prediction) {
  if (meaning.form == ResultForm::Keypoints)
    return plural(std::ssize(prediction.points), "keypoint");
  const std::string words = describe(meaning, prediction);
  if (meaning.form == ResultForm::Classes && meaning.classNames.empty()) return "class " + words;
  return words.empty() ? formatDimensions(prediction.values.shape()) : words;
}

QString captionOf(const RecordResults& results, bool isRandom) {
  std::string text = inWords(results.meaning, results.own);
  if (results.reference && inWords(results.meaning, *results.reference) != text)
    text += "; the reference has " + inWords(results.meaning, *results.reference);
  if (const std::string truth = results.truth ? describe(results.meaning, *results.truth) : "";
      !truth.empty())
    text += "; the label is " + truth;
  return toSentence(printable(isRandom ? text + ", on random input" : text));
}

}  // namespace

ResultsPanel::ResultsPanel(Document& document)
    : Panel("results", "Results"),
      document_(document),
      form_(new QComboBox),
      answer_(new Paragraph("answer")),
      view_(new AnswerView),
      chart_(new ScoreChart) {
  form_->setObjectName("resultForm");
  form_->setToolTip("What the outputs are. Correct it if the guess is wrong.");
  for (const std::string& name : resultFormNames()) form_->addItem(toSentence(name));
  auto* bar = new QHBoxLayout;
  bar->setContentsMargins(8, 3, 4, 3);
  bar->setSpacing(6);
  bar->addWidget(answer_, 1);
  bar->addWidget(form_, 0, Qt::AlignRight | Qt::AlignTop);
  auto* content = new QWidget;
  QVBoxLayout* column = columnIn(content);
  column->addLayout(bar);
  column->addWidget(view_, 3);
  column->addWidget(chart_, 2);
  setContent(content);

  connect(form_, &QComboBox::activated, this, [this](int index) {
    // If the form is refused, the box goes back.
    document_.post(
        [index](Session& session) { session.setResultForm(static_cast<ResultForm>(index)); }, {},
        [this] {
          answered_ = {-1, -1};
          invalidate();
        });
  });
  connect(chart_, &ScoreChart::picked, this, [this](int64_t record) {
    document_.postForModel([record](Session& session) { session.selectRecord(record); });
  });
  connect(&document, &Document::inputsChanged, this,
          [this, sources = std::vector<InputSource>()]() mutable {
            const InputState& inputs = document_.state().inputs;
            const auto isForPeople = [](const InputRecord::Origin& each) {
              return each.isImage || each.isSound;
            };
            if (std::exchange(sources, inputs.request.sources) != inputs.request.sources &&
                std::ranges::any_of(inputs.origins, isForPeople))
              Q_EMIT turnRequested();
          });
  refreshOn(&document, &Document::modelChanged, &Document::inputsChanged, &Document::valuesChanged,
            &Document::optionsChanged, &Document::comparisonChanged, &Document::evaluationChanged);
}

void ResultsPanel::refresh() {
  const SessionState& state = document_.state();
  const bool isFinished = state.run.phase == RunStatus::Phase::Finished;
  const bool hasData =
      state.inputs.set ? !state.inputs.set->isRandom() : !state.inputs.values.empty();
  if (!state.facts() || state.prompt() || !(hasData || isFinished)) {
    answers_.cancel();
    scores_.cancel();
    subject_ = {};
    if (state.prompt()) return showHint("The answers to a prompt are in the Generate panel.");
    return showHint(
        state.facts()
            ? "Choose an input, such as a picture or a sound, to see the model's answer to it."
            : "Open a model to see its answers.");
  }
  chart_->setCurrent(state.inputs.record);
  const Subject subject{state.facts(), state.inputs.set,
                        state.reference && state.reference->model ? state.reference : nullptr,
                        state.options, state.resultForm};
  const std::pair revisions(state.revisions.inputs, isFinished ? state.revisions.run : 0);
  const bool isNew = std::exchange(subject_, subject) != subject;
  if (isNew) findScores();
  if (std::exchange(answered_, revisions) == revisions && !isNew) return;
  if (!isFinished) return findAnswers({});
  document_.query(
      this,
      [this](Session& session) -> std::function<void()> {
        std::vector<Value> outputs;
        const EntryPoint entry = session.state().entry;
        for (const EntryPoint::Port& port : entry.outputs)
          outputs.push_back(session.value({entry.graph, port.tensor}));
        if (std::ranges::any_of(outputs, [](const Value& output) { return !output; }))
          outputs.clear();
        return [this, outputs] { findAnswers(outputs); };
      },
      this);
}

void ResultsPanel::findAnswers(std::vector<Value> outputs) {
  if (!subject_.facts) return;
  answers_.start(
      [state = document_.state(), subject = subject_,
       outputs = std::move(outputs)](const std::stop_token& stop) {
        TrialSetup setup = trialSetupOf(state);
        setup.record = state.inputs.record;
        setup.stop = stop;
        return std::make_shared<const AnswerView::Content>(
            resultsOf(state.facts()->sharedModel(), subject.reference.get(), setup, subject.form,
                      outputs),
            state.inputs.request.image.channels == ChannelOrder::Bgr);
      },
      [this](const ContentPtr& content) {
        form_->setCurrentIndex(static_cast<int>(content->results.meaning.form));
        answer_->say(captionOf(content->results, subject_.records && subject_.records->isRandom()));
        view_->display(content);
        showContent();
      },
      [this](const QString& message) {
        answer_->say(message, Theme::of(palette()).error);
        view_->display(nullptr);
        showContent();
      });
}

void ResultsPanel::findScores() {
  scores_.cancel();
  chart_->setScores({});
  if (!subject_.records || !subject_.records->isSequence() || subject_.records->size() < 2) return;
  scores_.start(
      [state = document_.state(), subject = subject_](const std::stop_token& stop) {
        TrialSetup setup = trialSetupOf(state);
        setup.stop = stop;
        return scoresOverTime(subject.facts->sharedModel(), subject.reference.get(), setup,
                              subject.form);
      },
      [this](ScoresOverTime scores) { chart_->setScores(std::move(scores)); },
      [this](const QString& message) { Q_EMIT document_.remarked(message); });
}

}  // namespace cs
