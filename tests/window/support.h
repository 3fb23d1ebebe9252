#pragma once

#include <gmock/gmock.h>

#include <QWidget>

#include "core/base/function_ref.h"
#include "widgets/document.h"

inline void PrintTo(const QString& text, std::ostream* stream) { *stream << text.toStdString(); }

namespace cs::test {

/// A file in resources/.
std::string resource(const std::string& name);

/// Handles events until the condition holds. It fails the test if that takes a minute.
void waitUntil(FunctionRef<bool()> condition);
/// Until the document and every background job have nothing left to do.
void settle(const Document& document);
/// Posts the command, and settles.
void perform(Document& document, Workspace::Command command);

/// As a file manager would. It does not wait.
void dropOn(QWidget& window, const std::string& path);

/// The descendant of that type, and of that object name if one is given.
template <class Widget>
Widget& find(const QObject& parent, const QString& name = {}) {
  auto* found = parent.findChild<Widget*>(name);
  if (!found) throw std::logic_error("no such widget: " + name.toStdString());
  return *found;
}

}  // namespace cs::test
