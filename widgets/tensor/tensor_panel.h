#pragma once

#include "widgets/panel.h"
#include "widgets/tensor/shown_tensor.h"

class QMenu;
class QTabBar;

namespace cs {

class Document;
class ExplainPage;
class PinnedStrip;
class SliceBar;
class TensorActions;
class TensorHeader;

/// Shows the selected tensor, unless a pinned one is held in view or a script has shown a value.
class TensorPanel : public Panel {
  Q_OBJECT

 public:
  explicit TensorPanel(Document& document);
  ~TensorPanel() override;

  const ShownTensor& shown() const { return shown_; }
  /// Its display, editing and export actions, for the menu bar.
  QMenu* menu() const;

 private:
  /// The tabs, in order, and then what stands in for them.
  enum Page : uint8_t { kPicture, kValues, kStatistics, kTop, kExplain, kMessage };

  QWidget* makePicturePage();
  QWidget* makeMessagePage();
  void followDocument();
  void refresh() override;
  void showTensor(TensorRef tensor, const Value& value, const QString& problem);
  QString whyNoElements() const;
  void arrangePages();

  Document& document_;
  ShownTensor shown_;
  TensorActions* actions_;
  TensorHeader* header_;
  PinnedStrip* pinned_;
  QTabBar* tabs_;
  SliceBar* slice_;
  QStackedWidget* pages_;
  ExplainPage* explain_ = nullptr;
  QLabel* message_ = nullptr;
  QWidget* supply_ = nullptr;
  /// What the user chose, which a tensor may not offer.
  std::optional<int> wantedPage_;
  QString problem_;
  /// Only the answer to the last one is shown.
  int64_t requests_ = 0;

  std::optional<TensorRef> held_;
  bool showsScriptValue_ = false;
  /// Whether the run is changing the selection, rather than the user.
  bool isRunMoving_ = false;
};

}  // namespace cs
