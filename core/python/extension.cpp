#include "core/python/bindings.h"

// The entry point of the module that an ordinary Python process imports.
// NOLINTNEXTLINE(bugprone-reserved-identifier): Python dictates the name.
PyMODINIT_FUNC PyInit__circlescope() { return cs::createNativeModule(); }
