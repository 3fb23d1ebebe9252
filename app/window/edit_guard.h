#pragma once

#include "core/workspace/recovery.h"
#include "widgets/document.h"
#include "widgets/latest_job.h"

namespace cs {

class Banner;
class ModelSaver;
class ScriptPanel;

/// Keeps a copy of the model and of the script while they have unsaved edits, and offers those that
/// a window which crashed or was killed has left.
class EditGuard : public QObject {
 public:
  /// The banner is for the offer alone.
  EditGuard(Document& document, ModelSaver& saver, ScriptPanel& script, Banner& banner,
            const std::string& folder);

  /// The user has saved the edits or given them up, and the window closes.
  void release();

 private:
  using SlotPtr = std::shared_ptr<RecoverySlot>;

  void followHistory();
  void followScript();
  void warn(const QString& message);
  void offerNext();
  void restoreScript(const SlotPtr& slot);
  void restore(const SlotPtr& slot);
  void adopt(const SlotPtr& slot, const FactsPtr& facts);

  Document& document_;
  ModelSaver& saver_;
  ScriptPanel& script_;
  Banner& banner_;
  SlotPtr own_;
  SlotPtr ownForScript_;
  std::vector<SlotPtr> abandoned_;
  /// What the copy is of, or will be. Null if there is none.
  FactsPtr kept_;
  /// The edits that the restored model came with.
  std::vector<std::string> restoredEdits_;
  std::weak_ptr<const ModelFacts> restored_;
  bool isReleased_ = false;
  LatestJob job_;
  LatestJob scriptJob_;
};

}  // namespace cs
