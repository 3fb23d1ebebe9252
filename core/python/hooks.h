#pragma once

#include <functional>
#include <stop_token>

#include "core/run/observer.h"

namespace cs {

/// Takes what Python prints. Without one, it goes to the process's own streams. It is called with
/// the GIL, on the thread that prints, and never after its Hooks are destroyed.
using OutputSink = std::function<void(std::string text)>;

/// Constructs the class that a script in dalgona's convention defines, and calls its StartAnalysis.
/// Python starts with the first script. Whatever a script raises becomes an Error with its
/// traceback. `stop` interrupts a script that does not finish loading, and throws Cancelled.
std::unique_ptr<Hooks> loadHooks(const std::string& path, const std::string& arguments = {},
                                 OutputSink output = {}, const std::stop_token& stop = {});

}  // namespace cs
