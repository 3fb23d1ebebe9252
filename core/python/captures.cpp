#include "core/python/captures.h"

#include "core/base/error.h"
#include "core/python/runtime.h"

namespace cs {

std::vector<NamedValue> namedValuesIn(const py::list& pairs) {
  std::vector<NamedValue> values;
  for (const py::handle pair : pairs)
    values.push_back({utf8Of(pair[py::int_(0)]), pair[py::int_(1)].cast<Value>()});
  return values;
}

Reference capture(PythonCaller& caller, const CaptureRequest& request) {
  std::vector<NamedValue> tensors;
  withContext(request.path, [&] {
    caller.run([&] {
      py::list inputs;
      for (const auto& [name, value] : request.inputs)
        inputs.append(py::make_tuple(toPython(name), value));
      const py::object result = fromPackage("_capture", "capture_for_comparison")(
          fromSystem(request.path), inputs, fromSystem(request.how.python),
          toPython(request.how.kernels), toPython(request.signature));
      if (py::isinstance<py::str>(result)) fail("{}", utf8Of(result));
      tensors = namedValuesIn(result);
    });
  });
  return referenceOf(request.path, tensors);
}

Reference capture(const CaptureRequest& request) {
  PythonCaller caller({});
  return capture(caller, request);
}

}  // namespace cs
