#pragma once

#include <functional>

#include "core/run/observer.h"

namespace cs {

/// Takes what Python prints. Without one, it goes to the process's own streams.
using OutputSink = std::function<void(std::string text)>;

/// Constructs the class that a script in dalgona's convention defines, and calls its StartAnalysis.
/// Python starts with the first script. Whatever a script raises becomes an Error with its
/// traceback.
std::unique_ptr<Hooks> loadHooks(const std::string& path, const std::string& arguments = {},
                                 OutputSink output = {});

}  // namespace cs
