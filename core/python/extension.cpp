// The module that an ordinary Python process imports.

#include "core/base/cancel.h"
#include "core/data/image.h"
#include "core/python/bindings.h"

namespace {

/// The program reads pictures with Qt, which the module does not link.
cs::Value readWithPillow(const cs::Bytes& file) {
  const cs::py::gil_scoped_acquire gil;
  try {
    return cs::fromPackage("_pictures", "decode")(cs::py::bytes(file.text())).cast<cs::Value>();
  } catch (const cs::py::error_already_set& error) {
    if (error.matches(PyExc_KeyboardInterrupt)) throw cs::Cancelled();
    cs::fail("{}", cs::utf8Of(cs::py::str(error.value())));
  }
}

}  // namespace

// NOLINTNEXTLINE(bugprone-reserved-identifier): Python dictates the name.
PyMODINIT_FUNC PyInit__circlescope() {
  cs::setImageReader(readWithPillow);
  return cs::createNativeModule();
}
