#pragma once

#include <QDockWidget>

class QLabel;
class QStackedWidget;

namespace cs {

/// A dock that shows the document and knows of no other panel. It does no work while hidden.
class Panel : public QDockWidget {
  Q_OBJECT

 public:
  /// The arrangement of the window is remembered by `id`.
  Panel(const QString& id, const QString& title);

  /// Opens it, and brings it before the panels that share its place.
  void reveal();

 Q_SIGNALS:
  /// The window grows to fit a panel as it appears, so room must be made before.
  void aboutToReveal();
  void revealed();

 protected:
  void setContent(QWidget* content);
  /// Plain text in place of the content, saying what to do next.
  void showHint(const QString& text);
  void showContent();

  virtual void refresh() {}
  /// Calls `refresh` soon if the panel is visible, and else when it is shown.
  void invalidate();
  template <class Sender, class... Signals>
  void refreshOn(const Sender* sender, Signals... changes) {
    (connect(sender, changes, this, &Panel::invalidate), ...);
  }

  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  void refreshIfSeen();

  QStackedWidget* pages_;
  QLabel* hint_;
  bool isStale_ = true;
  bool isCovered_ = false;
};

}  // namespace cs
