#pragma once

#include <QAction>
#include <QBoxLayout>
#include <QLabel>
#include <QToolButton>

class QPushButton;
class QTabBar;

// What most views are put together from.

namespace cs {

/// Lays out `widget` from top to bottom, with no margins and no gaps.
inline QVBoxLayout* columnIn(QWidget* widget) {
  auto* column = new QVBoxLayout(widget);
  column->setContentsMargins({});
  column->setSpacing(0);
  return column;
}

/// It never takes its text for markup, and a long text does not widen the window.
inline QLabel* plainLabel(const char* name) {
  auto* label = new QLabel;
  label->setObjectName(name);
  label->setTextFormat(Qt::PlainText);
  label->setMinimumWidth(1);
  return label;
}

/// A plain label that stands in for content, and says what to do next.
inline QLabel* hintLabel(const char* name) {
  QLabel* label = plainLabel(name);
  label->setAlignment(Qt::AlignCenter);
  label->setWordWrap(true);
  label->setMargin(12);
  label->setForegroundRole(QPalette::PlaceholderText);
  return label;
}

inline QAction* makeAction(QObject* owner, const QString& text, const QString& tip,
                           const std::function<void()>& perform) {
  auto* action = new QAction(text, owner);
  action->setToolTip(tip);
  QObject::connect(action, &QAction::triggered, owner, perform);
  return action;
}

inline QToolButton* buttonFor(QAction* action, const QString& name = {}) {
  auto* button = new QToolButton;
  button->setObjectName(name);
  button->setDefaultAction(action);
  return button;
}

/// Above a stack of pages.
void setUpTabs(QTabBar& tabs, const char* name, std::initializer_list<const char*> titles);

/// A verdict, with what to do about it at its right.
QHBoxLayout* headlineOf(QWidget* text, std::initializer_list<QWidget*> buttons);

/// For a button whose text already shows that it has a menu.
void hideMenuArrow(QToolButton& button);

QPushButton* menuButton(const QString& text, const QList<QAction*>& actions);
/// An empty page: the label `name` with the text, and a button for each action that is enabled.
QWidget* invitationTo(const char* name, const QString& text, const QList<QAction*>& actions);

}  // namespace cs
