#include "core/workspace/capturing.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/diagnose/match/reference.h"
#include "core/inputs/entry_point.h"

namespace cs {

bool isFrameworkModel(const std::string& path) {
  const std::string extension = extensionOf(path);
  return extension == ".keras" || extension == ".h5" || extension == ".onnx" || extension == ".pt2";
}

const std::vector<std::string>& tfliteKernelNames() {
  static const std::vector<std::string> names{"reference", "optimized", "xnnpack"};
  return names;
}

std::optional<Capturing> capturingFor(const std::string& path, Capturing how) {
  const bool isFramework = isFrameworkModel(path);
  require(!isFramework || how.kernels.empty(), "{}: TFLite's kernels are for a .tflite file", path);
  require(isFramework || !how.kernels.empty() || how.python.empty(),
          "{}: another Python is only for a Keras, ONNX or PyTorch model, or TFLite's own kernels",
          path);
  return isFramework || !how.kernels.empty() ? std::optional(std::move(how)) : std::nullopt;
}

CaptureRequest captureRequestFor(std::string path, Capturing how, const Model& model,
                                 const std::string& signature, const std::vector<Value>& values) {
  CaptureRequest request{std::move(path), std::move(how), signature, {}};
  const EntryPoint entry = entryPoint(model, signature);
  for (size_t i = 0; i < values.size(); ++i) {
    const auto& [tensor, alias] = entry.inputs[i];
    request.inputs.push_back(
        {alias.empty() ? tensorLabel(model.graphs[entry.graph], tensor) : alias, values[i]});
  }
  return request;
}

Reference referenceOf(std::string label, const std::vector<NamedValue>& tensors) {
  Reference reference{std::move(label)};
  for (const auto& [name, value] : tensors) reference.tensors.push_back({name, value});
  return reference;
}

}  // namespace cs
