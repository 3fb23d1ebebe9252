#include "widgets/inputs/inputs_panel.h"

#include <QCheckBox>
#include <QScrollArea>
#include <QSpinBox>
#include <QVBoxLayout>

#include "core/base/error.h"
#include "core/run/open_records.h"
#include "widgets/document.h"
#include "widgets/inputs/image_form.h"
#include "widgets/inputs/input_row.h"
#include "widgets/inputs/sound_form.h"
#include "widgets/paragraph.h"
#include "widgets/tensor/glance.h"
#include "widgets/text.h"
#include "widgets/theme.h"

namespace cs {
namespace {

/// Inputs beyond these keep their sources, or take them from a file that holds them all.
constexpr size_t kMostRows = 200;

/// For each input: where its value came from, or else what the request seems to mean.
std::vector<InputSource> sourcesIn(const SessionState& state) {
  std::vector<InputSource> sources;
  for (const InputRecord::Origin& origin : state.inputs.origins) sources.push_back(origin.source);
  if (!sources.empty()) return sources;
  return sourcesByInput(state.facts()->graph(state.entry.graph), state.entry, state.inputs.request);
}

}  // namespace

InputsPanel::InputsPanel(Document& document)
    : Panel("inputs", "Inputs"),
      document_(document),
      rowColumn_(new QVBoxLayout),
      image_(new ImageForm),
      sound_(new SoundForm),
      normalize_(new QCheckBox("Normalize like pixels")),
      sequence_(new QCheckBox("Keep the state between records")),
      record_(new QSpinBox),
      recordName_(new Paragraph("recordName")),
      problem_(new Paragraph("problem")),
      notices_(new Paragraph("notices")) {
  normalize_->setObjectName("normalize");
  sequence_->setObjectName("sequence");
  sequence_->setToolTip("The data is a sequence, whose first axis counts the runs");
  record_->setObjectName("record");
  record_->setPrefix("Record ");
  record_->setKeyboardTracking(false);
  rowColumn_->setSpacing(12);

  auto* content = new QWidget;
  auto* column = new QVBoxLayout(content);
  column->setContentsMargins(8, 8, 8, 8);
  column->setSpacing(8);
  for (QWidget* part : std::initializer_list<QWidget*>{record_, recordName_, problem_})
    column->addWidget(part);
  column->addLayout(rowColumn_);
  for (QWidget* part :
       std::initializer_list<QWidget*>{normalize_, image_, sound_, sequence_, notices_})
    column->addWidget(part);
  column->addStretch();
  auto* scroller = new QScrollArea;
  scroller->setFrameShape(QFrame::NoFrame);
  scroller->setWidgetResizable(true);
  scroller->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  scroller->setWidget(content);
  setContent(scroller);

  connect(record_, &QSpinBox::valueChanged, this, [this](int record) {
    attempt([record](Session& session) { session.selectRecord(record); });
  });
  connect(image_, &ImageForm::changed, this, [this] { submit(nullptr); });
  connect(sound_, &SoundForm::changed, this, [this] { submit(nullptr); });
  for (QCheckBox* box : {normalize_, sequence_})
    connect(box, &QCheckBox::clicked, this, [this] { submit(nullptr); });
  refreshOn(&document, &Document::modelChanged, &Document::inputsChanged);
}

void InputsPanel::refresh() {
  const SessionState& state = document_.state();
  rebuildRows();
  if (!facts_) return showHint("Open a model to choose its inputs.");
  showContent();

  const InputState& inputs = state.inputs;
  const QSignalBlocker quiet(record_);
  record_->setVisible(inputs.recordCount > 1);
  record_->setMaximum(static_cast<int>(std::max<int64_t>(inputs.recordCount - 1, 0)));
  record_->setValue(static_cast<int>(inputs.record));
  const QColor faint = Theme::of(palette()).faintText;
  QStringList about;
  if (inputs.recordCount > 1) about << QString("One of %L1").arg(inputs.recordCount);
  if (!inputs.recordName.empty() && inputs.recordName != "record " + std::to_string(inputs.record))
    about << toQt(printable(inputs.recordName));
  recordName_->say(about.join(": "), faint);
  sequence_->setChecked(inputs.request.isSequence);

  QStringList notices;
  for (const std::string& notice : inputs.notices) {
    // With one input, there is no need to say which.
    const size_t named = rows_.size() == 1 && notice.starts_with("input '") ? notice.rfind("': ")
                                                                            : std::string::npos;
    notices << toSentence(named == std::string::npos ? notice : notice.substr(named + 3)) + '.';
  }
  if (state.entry.inputs.empty()) notices << "This model takes no inputs.";
  if (inputs.origins.empty() && !inputs.values.empty())
    notices << (state.prompt() ? "The prompt feeds these inputs, until you choose a source."
                               : "A script has set these values.");
  notices_->say(notices.join('\n'), faint);
  showSources();
  showImageOptions();
  sound_->setRequest(inputs.request);
  sound_->setVisible(!inputs.request.frontEnd.empty() ||
                     std::ranges::count(inputs.origins, true, &InputRecord::Origin::isSound) > 0);
  showProblem(toSentence(inputs.problem));
  showPreviews();
}

void InputsPanel::rebuildRows() {
  const SessionState& state = document_.state();
  if (state.facts() == facts_ && state.entry.graph == graph_) return;
  previews_.cancel();
  facts_ = state.facts();
  graph_ = state.entry.graph;
  qDeleteAll(std::exchange(rows_, {}));
  for (size_t i = 0; i < std::min(state.entry.inputs.size(), kMostRows); ++i) {
    const TensorRef tensor{graph_, state.entry.inputs[i].tensor};
    const TensorType type = facts_->shownType(tensor);
    InputRow* row = rows_.emplace_back(
        new InputRow(toQt(portLabel(facts_->model(), facts_->graph(graph_), tensor.tensor)),
                     toQt(nameOf(type.dtype) + ' ' + formatDimensions(type.shape))));
    row->setObjectName(QString("input%1").arg(i));
    rowColumn_->addWidget(row);
    connect(row, &InputRow::sourceChanged, this, [this, row] { submit(row); });
    connect(row, &InputRow::previewClicked, this,
            [this, tensor] { document_.reveal(Selection::of(tensor)); });
  }
}

void InputsPanel::showSources() {
  const std::vector<InputSource> sources = sourcesIn(document_.state());
  for (size_t i = 0; i < rows_.size(); ++i) {
    InputSource source = sources[i];
    source.input.clear();
    if (source != rows_[i]->source()) rows_[i]->setSource(source);
  }
}

void InputsPanel::showImageOptions() {
  const SessionState& state = document_.state();
  const auto& origins = state.inputs.origins;
  const auto image = std::ranges::find(origins, true, &InputRecord::Origin::isImage);
  ImageRecipe defaults;
  try {
    if (image != origins.end())
      defaults = imageRecipe(facts_->model(),
                             {graph_, state.entry.inputs[image - origins.begin()].tensor}, {});
  } catch (const Error&) {
    // The metadata is damaged, and the options make up for it.
    defaults = {};
  }
  image_->setOptions(state.inputs.request.image, defaults);
  image_->setVisible(image != origins.end() || state.inputs.request.image.normalizesArrays);
  normalize_->setChecked(state.inputs.request.image.normalizesArrays);
}

void InputsPanel::showPreviews() {
  previews_.start(
      [inputs = document_.state().inputs, entry = document_.state().entry, facts = facts_,
       count = rows_.size(), ratio = devicePixelRatioF()](const std::stop_token& stop) {
        std::vector<Glance> glances;
        for (size_t i = 0; i < count; ++i) {
          glances.push_back(glanceAt(i < inputs.values.size() ? inputs.values[i] : Value(), *facts,
                                     {entry.graph, entry.inputs[i].tensor},
                                     qRound(InputRow::kPreviewSize * ratio),
                                     i < inputs.origins.size() && inputs.origins[i].isImage, stop));
        }
        return glances;
      },
      [this](const std::vector<Glance>& glances) {
        for (size_t i = 0; i < rows_.size(); ++i) rows_[i]->setGlance(glances[i]);
      });
}

void InputsPanel::showProblem(const QString& problem) {
  problem_->say(problem, Theme::of(palette()).error);
  bool hasFile = false;
  for (const InputRow* row : rows_) {
    if (row->source().kind != InputSource::Kind::Path) continue;
    hasFile = true;
    // The image options may be what is wrong.
    if (!problem.isEmpty() && formatByName(row->source().argument) == DataFormat::Image)
      image_->show();
    // So may the lack of a front end.
    if (!problem.isEmpty() && formatByName(row->source().argument) != DataFormat::Image)
      sound_->show();
  }
  const bool isImagesOnly = !image_->isHidden() && !normalize_->isChecked() && rows_.size() == 1;
  const RecordsPtr& records = document_.state().inputs.set;
  const bool isRecording = records && records->isSequence() && problem.isEmpty();
  normalize_->setVisible(normalize_->isChecked() ||
                         (hasFile && image_->isHidden() && !isRecording));
  sequence_->setVisible(sequence_->isChecked() || (hasFile && !isImagesOnly && !isRecording));
}

void InputsPanel::submit(const InputRow* changed) {
  const SessionState& state = document_.state();
  if (state.facts() != facts_ || state.entry.graph != graph_) return;
  std::vector<InputSource> sources = sourcesIn(state);
  for (size_t i = 0; i < rows_.size(); ++i) sources[i] = rows_[i]->source();
  InputRequest chosen = state.inputs.request;
  chosen.isSequence = sequence_->isChecked();
  chosen.sound = sound_->options();
  chosen.frontEnd = sound_->frontEnd();
  chosen.sources = chosen.frontEnd.empty()
                       ? namedSources(facts_->graph(graph_), state.entry, sources)
                       : std::vector{rows_.at(0)->source()};
  if (changed) chosen.forgetLabels();
  ImageWords image = image_->words();
  image.normalizesArrays = normalize_->isChecked();
  const bool keepsRecord = !changed && chosen.isSequence == state.inputs.request.isSequence &&
                           chosen.sound == state.inputs.request.sound &&
                           chosen.frontEnd == state.inputs.request.frontEnd;
  const bool mayFeedAll =
      changed && changed->source().kind == InputSource::Kind::Path && sources.size() > 1;
  const std::string path = mayFeedAll ? changed->source().argument : "";
  attempt([=, record = keepsRecord ? state.inputs.record : 0](Session& session) {
    InputRequest request = chosen;
    request.image = parseImageOptions(image);
    InputRequest whole = request;
    whole.sources = {InputSource::file(path)};
    const bool feedsAll =
        mayFeedAll && fits(session.facts().sharedModel(), session.state().entry, whole);
    session.setInputs(feedsAll ? whole : request, record);
  });
}

void InputsPanel::attempt(std::function<void(Session&)> command) {
  document_.query(
      this,
      [this, command = std::move(command)](Session& session) -> std::function<void()> {
        try {
          command(session);
          return {};
        } catch (const Error& error) {
          return [this, reason = toSentence(error.what())] {
            showProblem(reason + ".\nThe previous inputs stay in use.");
          };
        }
      },
      this);
}

}  // namespace cs
