#pragma once

#include <functional>

#include "core/run/observer.h"

namespace cs {

/// Takes what Python prints. Without one, it goes to the process's own streams. It is called with
/// the GIL, on the thread that prints, and never after its Hooks are destroyed.
using OutputSink = std::function<void(std::string text)>;

/// Runs a script and collects its hooks: a class in dalgona's convention, whose StartAnalysis gets
/// `arguments`, and functions marked with the package's decorators. Python starts with the first
/// script. Whatever a script raises becomes an Error with its traceback.
std::unique_ptr<Hooks> loadHooks(const std::string& path, const std::string& arguments = {},
                                 const OutputSink& output = {});

}  // namespace cs
