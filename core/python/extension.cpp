// The module that an ordinary Python process imports.

#include "core/data/image.h"
#include "core/python/bindings.h"
#include "core/python/pictures.h"

// NOLINTNEXTLINE(bugprone-reserved-identifier): Python dictates the name.
PyMODINIT_FUNC PyInit__circlescope() {
  cs::setImageReader(cs::readWithPillow);
  return cs::createNativeModule();
}
