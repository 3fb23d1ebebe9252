#pragma once

#include "core/base/error.h"
#include "core/base/text.h"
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

/// The meaning of the word that a user gave for `parameter`. Throws, with the words, if it has
/// none.
template <class Meaning>
Meaning choose(std::string_view parameter, const py::handle& word,
               std::initializer_list<std::pair<std::string_view, Meaning>> meanings) {
  const std::string given = utf8Of(py::str(word));
  std::vector<std::string> words;
  for (const auto& [each, meaning] : meanings) {
    if (each == given) return meaning;
    words.emplace_back(each);
  }
  fail("{} is one of {}, not '{}'", parameter, join(words), given);
}

}  // namespace cs
