#pragma once

#include <QtTest/qtestkeyboard.h>
#include <QtTest/qtestmouse.h>

#include <QDialog>
#include <QMessageBox>
#include <deque>

#include "app/window/main_window.h"
#include "tests/support/temp_folder.h"
#include "tests/window/support.h"
#include "widgets/graph/graph_page.h"

class QAbstractItemView;

namespace cs::test {

/// The real main window, and the gestures of a user. Each waits for its effects.
class WindowFixture : public testing::Test {
 protected:
  WindowFixture();
  ~WindowFixture() override;

  /// Saves the model as `name` in the folder, and opens that file.
  std::string open(const ModelPtr& model, const std::string& name = "model.tflite");
  void drop(const std::string& path);

  /// To whatever has the focus.
  void press(Qt::Key key, Qt::KeyboardModifiers modifiers = {});
  void type(const QString& text);
  void click(QWidget& widget, QPoint at = {}, Qt::KeyboardModifiers modifiers = {});
  void clickRow(QAbstractItemView& view, const QModelIndex& index);
  void clickOperator(NodeId node, Qt::KeyboardModifiers modifiers = {});
  void doubleClickOperator(NodeId node);
  /// The entry of any menu that starts so.
  void choose(const QString& entry);
  /// One at the bottom, by its topic in the status bar and then by its tab.
  void showPanel(const QString& id);

  /// For the next dialog that opens.
  void answer(std::function<void(QDialog&)> reply) { replies_.push_back(std::move(reply)); }
  void answerWithFile(const std::string& path);
  void answerWithButton(QMessageBox::StandardButton button);

  GraphView& view() { return window.graph().view(); }
  const Diagram& diagram() { return *view().source().diagram(); }
  /// Of its title, in the view.
  QPoint positionOf(NodeId node);
  const SessionState& state() const { return document.state(); }
  NodeRef selected() const { return document.selection().node(); }
  /// What a label or a text view shows, without markup; empty if it is hidden.
  std::string textOf(const QString& label) const;
  std::string textIn(const QString& panel) const;
  std::vector<double> valueOf(const std::string& tensor);

  TempFolder folder;
  MainWindow window;
  Document& document = window.document();

 private:
  void settleAll();

  std::deque<std::function<void(QDialog&)>> replies_;
};

}  // namespace cs::test
