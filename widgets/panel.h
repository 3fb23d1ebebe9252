#pragma once

#include <QDockWidget>

class QLabel;
class QStackedWidget;

namespace cs {

class NextStepButton;
enum class NextStep : uint8_t;

/// A dock that shows the document and knows of no other panel. It does no work while hidden.
class Panel : public QDockWidget {
  Q_OBJECT

 public:
  /// The arrangement of the window is remembered by `id`.
  Panel(const QString& id, const QString& title);

  /// Opens it, and brings it before the panels that share its place.
  void reveal();
  void revealAndFocus();

  /// Whether it has something to say about this kind of model.
  bool isRelevant() const { return isRelevant_; }
  /// Whether it shows a fault.
  bool isAlarmed() const { return isAlarmed_; }

 Q_SIGNALS:
  /// The window grows to fit a panel as it appears, so room must be made before.
  void aboutToReveal();
  void revealed();
  /// It would take its place from another panel, but not open the place.
  void turnRequested();
  /// Its relevance or its alarm.
  void standingChanged();
  void stepRequested(cs::NextStep step);

 protected:
  void setRelevant(bool isRelevant);
  void setAlarmed(bool isAlarmed);
  /// For the panel to place.
  NextStepButton* makeStepButton();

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
  bool isRelevant_ = true;
  bool isAlarmed_ = false;
};

using Panels = std::vector<Panel*>;

}  // namespace cs
