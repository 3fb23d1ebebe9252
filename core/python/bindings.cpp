#include "core/python/bindings.h"

#include "core/base/cancel.h"
#include "core/base/error.h"
#include "core/data/npy.h"
#include "core/ir/convert.h"
#include "core/ir/tensor_list.h"
#include "core/python/draft_handle.h"
#include "core/python/session_handle.h"

namespace cs {
namespace {

/// Lives as long as Python does.
PyObject* errorType = nullptr;

void translateError(std::exception_ptr thrown) {
  try {
    std::rethrow_exception(std::move(thrown));
  } catch (const Error& error) {
    PyErr_SetObject(errorType, toPython(error.what()).ptr());
  } catch (const Cancelled&) {
    PyErr_SetNone(PyExc_KeyboardInterrupt);
  }
}

void bindErrors(py::module_& module) {
  errorType = PyErr_NewExceptionWithDoc(
      "circlescope.Error", "A file, a model or a run is at fault. The message says how.", nullptr,
      nullptr);
  module.add_object("Error", errorType);
  py::register_local_exception_translator(&translateError);
}

// Arrays cross as plain buffers, since pybind11's own NumPy support is tied to NumPy's version.
void bindValues(py::module_& module) {
  py::class_<Bytes>(module, "Bytes", py::buffer_protocol()).def_buffer([](const Bytes& bytes) {
    return py::buffer_info(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
  });
  py::class_<Value>(module, "Value")
      .def(py::init([](const py::bytes& npy) { return parseNpy(Bytes::copyOf(npy)); }))
      .def("elements",
           [](const Value& whole) {
             const Value value = visibleElements(whole);
             const NumpyArray array = toNumpy(value);
             return py::make_tuple(array.data, array.descriptor, listOf(value.shape()));
           })
      .def(
          "real",
          [](const Value& value) { return value.type().isQuantized() ? dequantize(value) : value; })
      .def("quantization", [](const Value& value) { return quantizationOf(value.type()); });
}

}  // namespace

py::object valueOrNone(const Value& value) { return value ? py::cast(value) : py::none(); }

py::tuple quantizationOf(const TensorType& type) {
  static const Quantization none;
  const Quantization& stored = type.quantization ? *type.quantization : none;
  return py::make_tuple(listOf(stored.scales), listOf(stored.zeroPoints), stored.axis);
}

PyObject* createNativeModule() try {
  static PyModuleDef definition;
  py::module_ module = py::module_::create_extension_module("_circlescope", nullptr, &definition);
  bindErrors(module);
  bindValues(module);
  bindModels(module);
  bindTargets(module);
  bindDrafts(module);
  bindSessions(module);
  module.attr("version") = CIRCLESCOPE_VERSION;
  module.def("write",
             [](const py::str& text, bool isError) { PythonCaller::write(utf8Of(text), isError); });
  return module.ptr();
} catch (const std::exception& error) {
  PyErr_SetString(PyExc_ImportError, error.what());
  return nullptr;
}

}  // namespace cs
