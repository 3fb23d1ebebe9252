#pragma once

#include "core/diagnose/evaluate/evaluation.h"
#include "core/python/hooks.h"

namespace cs {

class PythonCaller;

/// The function `metric` of a script. What it prints goes to `output`. Errors name the file.
CustomMetric loadMetric(const std::string& path, const OutputSink& output);
CustomMetric loadMetric(const std::shared_ptr<PythonCaller>& caller, const std::string& path);

}  // namespace cs
