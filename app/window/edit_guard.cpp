#include "app/window/edit_guard.h"

#include <QDateTime>
#include <QLocale>
#include <algorithm>
#include <utility>

#include "app/window/model_saver.h"
#include "core/base/file_names.h"
#include "widgets/banner.h"
#include "widgets/python/script_panel.h"
#include "widgets/text.h"

namespace cs {
namespace {

QString offerFor(const RecoverySlot& slot) {
  const RecoveryNote& note = slot.note();
  const QString when =
      QLocale::c().toString(QDateTime::fromSecsSinceEpoch(note.time), "d MMMM 'at' HH:mm");
  QString offer = QString("Unsaved edits to %1 were left on %2")
                      .arg(toQt(printable(fileNameOf(note.path))), when);
  if (!note.edits.empty()) offer += ": " + toQt(printable(note.edits.back()));
  if (note.edits.size() > 1) offer += QString(", after %1 more").arg(note.edits.size() - 1);
  return offer + (slot.isOriginalNewer() ? ". The file has changed since." : ".");
}

}  // namespace

EditGuard::EditGuard(Document& document, ModelSaver& saver, ScriptPanel& script, Banner& banner,
                     const std::string& folder)
    : document_(document),
      saver_(saver),
      script_(script),
      banner_(banner),
      own_(std::make_shared<RecoverySlot>(folder)),
      ownForScript_(std::make_shared<RecoverySlot>(folder)),
      abandoned_(RecoverySlot::findAbandoned(folder)) {
  connect(&document, &Document::historyChanged, this, &EditGuard::followHistory);
  connect(&script, &ScriptPanel::draftChanged, this, &EditGuard::followScript);
  connect(&document, &Document::modelChanged, this, [this](const FactsPtr& previous) {
    if (!previous && !banner_.isHidden()) offerNext();
  });
  offerNext();
}

void EditGuard::release() {
  isReleased_ = true;
  job_.cancel();
  scriptJob_.cancel();
  own_->clear();
  ownForScript_->clear();
}

void EditGuard::followHistory() {
  const SessionState& state = document_.state();
  const FactsPtr unsaved = state.isModified() ? state.facts() : nullptr;
  if (isReleased_ || std::exchange(kept_, unsaved) == unsaved) return;
  RecoveryNote note{state.path};
  if (state.savedVersion < 0 && state.versions[0].facts == restored_.lock())
    note.edits = restoredEdits_;
  for (int64_t i = std::max<int64_t>(state.savedVersion, 0) + 1; i <= state.version; ++i)
    note.edits.push_back(state.versions[i].title);
  job_.start(
      [slot = own_, unsaved, note](const std::stop_token& stop) {
        unsaved ? slot->keep(unsaved->model(), note, stop) : slot->clear(stop);
        return true;
      },
      [](bool) {}, [this](const QString& message) { warn(message); });
}

void EditGuard::followScript() {
  if (isReleased_) return;
  scriptJob_.start(
      [slot = ownForScript_, path = script_.path().toStdString(),
       draft = script_.draft()](const std::stop_token& stop) {
        draft ? slot->keepScript(path, draft->toStdString(), stop) : slot->clear(stop);
        return true;
      },
      [](bool) {}, [this](const QString& message) { warn(message); });
}

void EditGuard::warn(const QString& message) {
  Q_EMIT document_.remarked("These edits would not outlast a crash: " + message);
}

void EditGuard::offerNext() {
  if (abandoned_.empty()) return banner_.hide();
  const auto ofOpenFile = std::ranges::find_if(abandoned_, [&](const SlotPtr& slot) {
    return isSameFile(slot->note().path, document_.state().path);
  });
  const SlotPtr slot = ofOpenFile == abandoned_.end() ? abandoned_.front() : *ofOpenFile;
  banner_.tell(Banner::Tone::Notice, offerFor(*slot), "Restore", [this, slot] {
    // The offer stands if the user backs out of the question.
    offerNext();
    if (slot->note().script) return restoreScript(slot);
    saver_.settleEdits([this, slot] { restore(slot); });
  });
  banner_.addAlternative("Discard", [this, slot] {
    slot->clear();
    std::erase(abandoned_, slot);
    offerNext();
  });
}

void EditGuard::restoreScript(const SlotPtr& slot) {
  if (!script_.restoreDraft(toQt(slot->note().path), toQt(*slot->note().script))) return;
  scriptJob_.cancel();
  std::exchange(ownForScript_, slot)->clear();
  std::erase(abandoned_, slot);
  offerNext();
}

void EditGuard::restore(const SlotPtr& slot) {
  banner_.hide();
  const auto facts = std::make_shared<FactsPtr>();
  document_.post(
      [slot, facts](Session& session) {
        session.recover(std::make_shared<Model>(slot->load()), slot->note().path);
        *facts = session.state().facts();
      },
      "Restoring the edits",
      [=, this] {
        if (*facts) adopt(slot, *facts);
        offerNext();
      });
}

/// Its copy goes on as this window's own, so that there is no moment without one.
void EditGuard::adopt(const SlotPtr& slot, const FactsPtr& facts) {
  job_.cancel();
  std::exchange(own_, slot)->clear();
  std::erase(abandoned_, slot);
  kept_ = facts;
  restored_ = facts;
  restoredEdits_ = slot->note().edits;
  if (slot->isOriginalNewer()) saver_.distrustFile();
  followHistory();
}

}  // namespace cs
