#pragma once

#include "core/diagnose/match/reference.h"
#include "core/workspace/capturing.h"

namespace pybind11 {
class list;
}

namespace cs {

class PythonCaller;

/// Waits for the process that runs the file. Errors name the file.
Reference capture(const CaptureRequest& request);
Reference capture(PythonCaller& caller, const CaptureRequest& request);

/// From pairs of a name and a Value. Needs the GIL.
std::vector<NamedValue> namedValuesIn(const pybind11::list& pairs);

}  // namespace cs
