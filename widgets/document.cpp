#include "widgets/document.h"

#include <QPointer>
#include <QTimer>

#include "core/base/cancel.h"
#include "core/base/error.h"
#include "core/diagnose/compare/verification.h"
#include "core/workspace/following.h"
#include "widgets/text.h"

namespace cs {

using namespace std::chrono_literals;
using Phase = RunStatus::Phase;

Document::Document(const Session::ScriptingFactory& makeScripting)
    : workspace_(std::make_unique<Workspace>(makeScripting, makeListener())) {}

Document::~Document() = default;

Workspace::Listener Document::makeListener() {
  const auto selected = [this](const FactsPtr& facts, const Selection& selection) {
    // Behind the state that the command leaves, which may have another model or select too.
    post([](Session&) {}, {},
         [=, this] {
           if (facts == this->facts()) reveal(selection);
         });
  };
  return {
      .changed = [this](const StatePtr& state) { later([=, this] { receive(state); }); },
      .failed =
          [this](const std::string& text) {
            later([=, this] { Q_EMIT failed(toSentence(text)); });
          },
      .busy = [this](const std::string& title) { later([=, this] { noteCommand(toQt(title)); }); },
      .session = {.printed = [this](const std::string& text,
                                    bool isError) { queuePrinted(text, isError); },
                  .selected = selected,
                  .shown =
                      [this](const std::string& name, const Value& value) {
                        later([=, this] { Q_EMIT valueShown(toQt(name), value); });
                      }}};
}

void Document::later(std::function<void()> action) {
  ++undelivered_;
  QMetaObject::invokeMethod(
      this,
      [this, action = std::move(action)] {
        --undelivered_;
        action();
      },
      Qt::QueuedConnection);
}

void Document::post(Workspace::Command command, const QString& title,
                    std::function<void()> afterwards) {
  Workspace::Job job{.command = std::move(command), .title = title.toStdString()};
  if (afterwards) job.afterwards = [this, action = std::move(afterwards)] { later(action); };
  workspace_->post(std::move(job));
}

void Document::postForModel(Workspace::Command command, const QString& title) {
  post(
      [command = std::move(command), facts = facts()](Session& session) {
        if (facts && session.state().facts() == facts) command(session);
      },
      title);
}

void Document::query(QObject* receiver, std::function<std::function<void()>(Session&)> command,
                     const void* tag) {
  const auto delivery = std::make_shared<std::function<void()>>();
  const auto deliver = [this, delivery, asked = facts(), receiver = QPointer(receiver)] {
    if (*delivery && receiver && asked == facts()) (*delivery)();
  };
  workspace_->post(
      {.command =
           [delivery, command = std::move(command), facts = facts()](Session& session) {
             if (session.state().facts() == facts) *delivery = command(session);
           },
       .tag = tag,
       .afterwards = [this, deliver] { later(deliver); }});
}

void Document::requestValue(QObject* receiver, TensorRef tensor,
                            std::function<void(Value, QString)> deliver) {
  query(
      receiver,
      [tensor, deliver = std::move(deliver)](Session& session) -> std::function<void()> {
        try {
          return [deliver, value = session.value(tensor)] { deliver(value, {}); };
        } catch (const std::exception& error) {
          return [deliver, problem = toSentence(messageOf(error))] { deliver({}, problem); };
        }
      },
      receiver);
}

void Document::markSaved(const FactsPtr& saved, const std::string& path) {
  unheardSaves_.emplace_back(saved, path);
  post([=](Session& session) { session.markSaved(saved, path); }, {},
       [this] { unheardSaves_.erase(unheardSaves_.begin()); });
  receive(state_);
}

void Document::changeOptions(std::function<void(RunOptions&)> change) {
  post([change = std::move(change)](Session& session) {
    RunOptions options = session.state().options;
    change(options);
    session.setOptions(options);
  });
}

void Document::pause() {
  const auto isHeard = std::make_shared<std::atomic<bool>>(false);
  post([isHeard](Session& session) {
    *isHeard = true;
    session.pause();
  });
  QTimer::singleShot(500ms, this, [this, isHeard] {
    if (!*isHeard) interrupt();
  });
}

void Document::stop() {
  interrupt();
  post([](Session& session) { session.stop(); });
}

void Document::interrupt() { workspace_->interrupt(); }

bool Document::isIdle() const { return workspace_->isIdle() && undelivered_ == 0; }

void Document::receive(StatePtr state) {
  for (const auto& [saved, path] : unheardSaves_) {
    auto marked = std::make_shared<SessionState>(*state);
    marked->markSaved(saved, path);
    state = std::move(marked);
  }
  const StatePtr was = std::exchange(state_, std::move(state));
  const StatePtr now = state_;
  const bool hasOtherModel = now->facts() != was->facts();
  if (hasOtherModel) {
    const bool isSameFile = now->revisions.file == was->revisions.file;
    selection_ = isSameFile ? follow(selection_, was->facts(), *now) : Selection();
    highlight_.clear();
    Q_EMIT modelChanged(isSameFile ? was->facts() : nullptr);
    Q_EMIT selectionChanged();
    Q_EMIT highlightChanged();
  }
  if (hasOtherModel || now->path != was->path || now->savedVersion != was->savedVersion)
    Q_EMIT historyChanged();
  if (now->revisions.inputs != was->revisions.inputs) Q_EMIT inputsChanged();
  if (now->entry.graph != selection_.graph &&
      (now->entry.graph != was->entry.graph || now->revisions.file != was->revisions.file))
    select({now->entry.graph});
  if (now->options != was->options || now->historyBudget != was->historyBudget)
    Q_EMIT optionsChanged();
  if (hasOtherModel || now->breakpoints != was->breakpoints) Q_EMIT breakpointsChanged();
  if (hasOtherModel || now->pinned != was->pinned) Q_EMIT pinnedChanged();
  if (now->hooksPath != was->hooksPath) Q_EMIT hooksChanged();
  if (now->rules != was->rules || now->rulesPath != was->rulesPath ||
      now->rulesProblem != was->rulesProblem)
    Q_EMIT rulesChanged();
  if (now->revisions.metrics != was->revisions.metrics) Q_EMIT metricsChanged();
  signalAnswers(*was);
  if (now->revisions.run == was->revisions.run) return;

  Q_EMIT runChanged();
  if (now->run.phase == Phase::Running) return;
  // Whoever edits a tensor wants to go on seeing it.
  const bool hasMoved =
      now->run.position != restedAt_ || now->run.stop.reason != Stop::Reason::Goal;
  if (hasMoved && (now->run.edited.size() == editsAtRest_ || restedAt_ != now->run.position))
    followRun();
  restedAt_ = now->run.phase == Phase::Idle ? -1 : now->run.position;
  editsAtRest_ = now->run.edited.size();
  Q_EMIT valuesChanged();
}

void Document::signalAnswers(const SessionState& was) {
  const StatePtr now = state_;
  const bool hasOtherModel = now->facts() != was.facts();
  if (hasOtherModel || now->comparison != was.comparison || now->reference != was.reference ||
      now->revisions.reference != was.revisions.reference || now->corrections != was.corrections)
    Q_EMIT comparisonChanged();
  if (hasOtherModel || now->check != was.check || now->target != was.target ||
      now->device != was.device)
    Q_EMIT checkChanged();
  if (hasOtherModel || now->evaluation != was.evaluation || now->resultForm != was.resultForm ||
      now->metricPath != was.metricPath)
    Q_EMIT evaluationChanged();
  if (hasOtherModel || now->quantization != was.quantization) Q_EMIT quantizationChanged();
  if (now->verification == was.verification &&
      std::ranges::equal(now->versions, was.versions, {}, &Version::verdict, &Version::verdict))
    return;
  Q_EMIT verdictsChanged();
  const Version& current = now->versions[now->version];
  const auto earlier = std::ranges::find(was.versions, current.facts, &Version::facts);
  if (current.verdict && (earlier == was.versions.end() || !earlier->verdict))
    Q_EMIT remarked(toQt(printable(current.title + ": " + current.verdict->text())));
}

void Document::noteCommand(const QString& title) {
  ++commandChanges_;
  if (!std::exchange(busyWith_, {}).isEmpty()) Q_EMIT busyChanged();
  if (title.isEmpty()) return;
  // What is over in a moment would only flicker.
  QTimer::singleShot(250ms, this, [this, title, changes = commandChanges_] {
    if (changes != commandChanges_) return;
    busyWith_ = title;
    Q_EMIT busyChanged();
  });
}

void Document::goToToken(int64_t position) {
  postForModel(
      [position](Session& session) {
        session.resume({.kind = Goal::Kind::Token, .position = position});
      },
      "Running");
}

void Document::followRun() {
  if (const std::optional<Selection> selection = selectionAtStop(*state_)) reveal(*selection);
}

void Document::select(Selection selection) {
  if (selection == selection_) return;
  selection_ = std::move(selection);
  postForModel([selection = selection_](Session& session) { session.select(selection, false); });
  Q_EMIT selectionChanged();
}

void Document::reveal(Selection selection) {
  select(std::move(selection));
  Q_EMIT revealRequested();
}

TensorRef Document::selectedTensor() const {
  return facts() ? selection_.shownTensor(facts()->model()) : TensorRef();
}

void Document::setHighlight(std::vector<NodeRef> nodes) {
  if (nodes == highlight_) return;
  highlight_ = std::move(nodes);
  Q_EMIT highlightChanged();
}

void Document::togglePinned(TensorRef tensor) {
  postForModel([tensor](Session& session) {
    std::vector<TensorRef> pinned = session.state().pinned;
    if (std::erase(pinned, tensor) == 0) pinned.push_back(tensor);
    session.setPinned(std::move(pinned));
  });
}

void Document::queuePrinted(const std::string& text, bool isError) {
  if (!printed_.add(text, isError)) return;
  ++undelivered_;
  later([this] { QTimer::singleShot(30ms, this, &Document::flushPrinted); });
}

void Document::flushPrinted() {
  for (const auto& [text, isError] : printed_.take()) Q_EMIT printed(toQt(text), isError);
  --undelivered_;
}

}  // namespace cs
