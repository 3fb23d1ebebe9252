#pragma once

#include <functional>

#include "core/workspace/capturing.h"

class QWidget;

namespace cs {

/// Asks whether the file may be loaded, by which Python, and for TFLite with which kernels. It
/// returns at once, and calls `agreed` unless the user cancels.
void askHowToCapture(QWidget& parent, const std::string& path,
                     std::function<void(const Capturing&)> agreed);

}  // namespace cs
