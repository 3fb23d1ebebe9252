#pragma once

#include "core/python/runtime.h"

// The native module `_circlescope`, which _circlescope.pyi describes. It is kept thin, since
// pybind11 is slow to compile: the API that users see is the Python package on top of it.

namespace cs {

/// Returns a new reference, or null with a Python error set.
PyObject* createNativeModule();

/// One version of a model. Python shares its ownership, so nothing that a script keeps can dangle.
struct ModelHandle {
  ModelPtr model;
};

/// The `_circlescope.Model` of that version.
py::object handleOf(const ModelPtr& model);
py::object valueOrNone(const Value& value);

void bindModels(py::module_& module);
void bindTargets(py::module_& module);

/// The scales, the zero points and the axis, as stored.
py::tuple quantizationOf(const TensorType& type);

}  // namespace cs
