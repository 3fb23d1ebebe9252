#pragma once

#include <QAction>

#include "widgets/tensor/shown_tensor.h"

class QMenu;

namespace cs {

class Document;
class ElementBar;
class Session;

/// What can be done to the shown tensor: editing it, exporting it, and the ways to show it.
class TensorActions : public QObject {
  Q_OBJECT

 public:
  /// Dialogs and the menu belong to `owner`.
  TensorActions(ShownTensor& shown, Document& document, QWidget* owner);

  /// Where new values are typed.
  void setElementBar(ElementBar* bar) { bar_ = bar; }
  /// Enables what applies now.
  void refresh();
  /// Whether it is an output of the operator that the run is paused at, and has no value.
  bool awaitsValue() const;

  QMenu* const menu;
  QAction* const pin;
  QAction* const fit;
  QAction* const fill;
  QAction* const load;
  QAction* const undo;
  QAction* const keep;
  QAction* const findNan;

 private:
  /// The tensor's new value, from its old one, which may be empty, and a tensor of the right type.
  using Change = std::function<Value(Session&, const Value& old, const Tensor& target,
                                     std::vector<std::string>& notices)>;

  bool isEditable() const;
  QString kindOfNumber() const;
  void edit(Change change);
  void askForElement(const QString& typed);
  void askForFill();
  void askForFile();
  void askForExport();

  ShownTensor& shown_;
  Document& document_;
  QWidget* owner_;
  ElementBar* bar_ = nullptr;
  QAction* element_;
  QAction* export_;
  QAction* stored_;
};

}  // namespace cs
