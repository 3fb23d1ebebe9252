#include "widgets/generate/generate_panel.h"

#include <QComboBox>
#include <QGridLayout>

#include "core/run/generation/generating.h"
#include "widgets/document.h"
#include "widgets/generate/prompt_form.h"
#include "widgets/generate/token_charts.h"
#include "widgets/paragraph.h"
#include "widgets/parts.h"
#include "widgets/text.h"
#include "widgets/theme.h"

namespace cs {
namespace {

/// The current turn, if the timeline has been past it, or else the last that has scored tokens.
const Turn* scoredTurn(const RunStatus& run) {
  const auto& done = run.furthest->done();
  const size_t end = std::min(run.generation->done().size() + 1, done.size());
  for (size_t i = end; i-- > 0;) {
    if (!done[i]->candidates.empty()) return done[i].get();
  }
  return nullptr;
}

}  // namespace

GeneratePanel::GeneratePanel(Document& document)
    : Panel("generate", "Generate"),
      document_(document),
      text_(new Paragraph("generated")),
      invitation_(hintLabel("generatePurpose")),
      candidatesTitle_(plainLabel("candidatesTitle")),
      candidates_(new CandidateBars),
      layer_(new QComboBox),
      attention_(new AttentionPictures),
      caches_(new CachePicture) {
  setRelevant(false);
  auto* form = new PromptForm(document);
  text_->setContentsMargins(8, 0, 8, 2);
  invitation_->setText(
      "Generate from a prompt, and then click a token above to step through its operators.");
  auto* content = new QWidget;
  QVBoxLayout* layout = columnIn(content);
  layout->addWidget(form);
  layout->addWidget(text_);
  layout->addWidget(charts_ = makeCharts(), 1);
  layout->addWidget(invitation_, 1);
  setFocusProxy(form);
  setContent(content);

  connect(form, &PromptForm::refused, this, [this](const QString& problem) {
    problem_ = problem;
    invalidate();
  });
  connect(layer_, &QComboBox::activated, this, &GeneratePanel::showAttention);
  connect(&document, &Document::inputsChanged, this, &GeneratePanel::followInputs);
  refreshOn(&document, &Document::inputsChanged, &Document::runChanged);
}

QWidget* GeneratePanel::makeCharts() {
  layer_->setObjectName("attentionLayer");
  layer_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
  auto* attentionTitle = new QHBoxLayout;
  attentionTitle->setSpacing(8);
  attentionTitle->addWidget(new QLabel("Attention"));
  attentionTitle->addWidget(layer_);
  attentionTitle->addStretch();
  candidatesTitle_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  auto* charts = new QWidget;
  auto* grid = new QGridLayout(charts);
  grid->setContentsMargins(8, 0, 8, 6);
  grid->setHorizontalSpacing(14);
  grid->setVerticalSpacing(3);
  grid->addWidget(candidatesTitle_, 0, 0);
  grid->addLayout(attentionTitle, 0, 1);
  grid->addWidget(new QLabel("Caches"), 0, 2);
  grid->addWidget(candidates_, 1, 0);
  grid->addWidget(attention_, 1, 1);
  grid->addWidget(caches_, 1, 2);
  grid->setRowStretch(1, 1);
  grid->setRowMinimumHeight(1, 48);
  for (const auto& [column, share] : {std::pair(0, 2), {1, 4}, {2, 3}})
    grid->setColumnStretch(column, share);
  return charts;
}

void GeneratePanel::followInputs() {
  const SessionState& state = document_.state();
  const Prompt* prompt = state.prompt();
  setRelevant(prompt || looksLikeLanguageModel(state.facts()->model()));
  if (!std::exchange(hadPrompt_, prompt != nullptr) && prompt) reveal();
  const int64_t layers = prompt ? attentionLayers(*prompt->model) : 0;
  if (layers != layer_->count()) layer_->clear();
  while (layer_->count() < layers) layer_->addItem(QString("Layer %1").arg(layer_->count()));
  layer_->setVisible(layers > 0);
}

void GeneratePanel::refresh() {
  if (!document_.facts()) return showHint("Open a language model to generate with it");
  showContent();
  const RunStatus& run = document_.state().run;
  charts_->setVisible(run.generation != nullptr);
  invitation_->setVisible(!run.generation);
  showText();
  if (!run.generation) return;
  showCandidates();
  if (run.phase == RunStatus::Phase::Running) return;
  showAttention();
  showCaches();
}

void GeneratePanel::showText() {
  constexpr qsizetype kLongest = 240;
  const GenerationPtr& furthest = document_.state().run.furthest;
  if (!problem_.isEmpty() || !furthest) return text_->say(problem_, Theme::of(palette()).error);
  QString text = toQt(furthest->model().textOf(furthest->tokens())).simplified();
  if (text.size() > kLongest) text = "…" + text.right(kLongest);
  if (const std::string remark = furthest->remark(); !remark.empty())
    text = (text + " (" + toSentence(remark) + ".)").trimmed();
  text_->say(text);
}

void GeneratePanel::showCandidates() {
  const RunStatus& run = document_.state().run;
  const LanguageModel& model = run.furthest->model();
  const Turn* turn = scoredTurn(run);
  std::vector<CandidateBars::Bar> bars;
  for (const auto [token, probability] : turn ? turn->candidates : Turn().candidates)
    bars.push_back({toQt(model.pieceOf(token)), probability});
  candidates_->setBars(std::move(bars));
  candidatesTitle_->setText(
      turn ? toQt(fmt::format("After token {}, '{}'", turn->end - 1,
                              model.pieceOf(run.furthest->tokens()[turn->end - 1])))
           : "Candidates");
}

void GeneratePanel::showAttention() {
  document_.query(
      this,
      [this, layer = layer_->currentIndex()](Session& session) -> std::function<void()> {
        const GenerationPtr generation = session.state().run.generation;
        QStringList pieces;
        for (const int64_t token : generation ? generation->tokens() : Ints())
          pieces << toQt(generation->model().pieceOf(token));
        return [this, layer, pieces, map = session.attentionMap(layer)] {
          attention_->setMap(
              map, pieces,
              layer < 0 ? "No softmax runs along the cache" : "This layer has not run yet");
        };
      },
      attention_);
}

void GeneratePanel::showCaches() {
  const GenerationPtr& generation = document_.state().run.generation;
  if (std::exchange(cachesOf_, generation).lock() == generation) return;
  cacheJob_.start([generation](const std::stop_token&) { return cacheMap(*generation); },
                  [this](CacheMap map) { caches_->setMap(std::move(map)); });
}

}  // namespace cs
