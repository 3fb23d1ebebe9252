#pragma once

#include <QPoint>

class QEvent;
class QKeyEvent;

// The keys that the picture and the grid share.

namespace cs {

class ShownTensor;

/// An arrow key's step; null for any other key.
QPoint arrowStep(const QKeyEvent& event);

/// Enter, F2 or the start of a number edits the selected element, and Ctrl+C copies it. Returns
/// whether the key was one of those.
bool handleElementKey(const QKeyEvent& event, ShownTensor& shown);

/// Keeps the window's shortcuts, such as the graph's arrows, from taking plain keys.
void claimPlainKeys(QEvent& event);

}  // namespace cs
