#pragma once

#include "core/workspace/session_state.h"
#include "widgets/panel.h"

class QAction;
class QCheckBox;
class QComboBox;
class QLineEdit;
class QMenu;
class QStackedWidget;

namespace cs {

class Document;
class InquiryBar;
class Paragraph;
class TablePage;
struct QuantizeWords;

/// Previews a quantization with what each repair gains, and applies it.
class QuantizePanel : public Panel {
 public:
  explicit QuantizePanel(Document& document);

  void addTo(QMenu& menu) const;

 private:
  void makeActions();
  QWidget* makeForm();
  QuantizeWords words() const;
  void preview(const QuantizeWords& words);
  void holdSelection();
  void askWhereToSaveRecipe();
  void showState();
  void refresh() override;

  Document& document_;
  /// The preview, or the one that was applied last if `applied_` is the current version.
  QuantizedPtr shown_;
  FactsPtr applied_;
  QAction* preview_ = nullptr;
  QAction* apply_ = nullptr;
  QAction* chooseFile_ = nullptr;
  QAction* chooseFolder_ = nullptr;
  QAction* hold_ = nullptr;
  QAction* followRecipe_ = nullptr;
  QAction* followConfig_ = nullptr;
  QAction* saveRecipe_ = nullptr;
  QComboBox* recipe_;
  QComboBox* ports_;
  QCheckBox* repairs_;
  QLineEdit* holds_;
  QLineEdit* mostDrop_;
  Paragraph* summary_;
  InquiryBar* progress_;
  QStackedWidget* pages_;
  TablePage* steps_;
  NextStepButton* step_ = makeStepButton();
};

}  // namespace cs
