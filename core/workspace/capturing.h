#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/data/npy.h"
#include "core/ir/model.h"

// A reference that another framework computes, in a process of the user's own Python.

namespace cs {

struct Reference;

struct Capturing {
  /// The program or its environment. Empty for the active environment's, or else that on PATH.
  std::string python{};
  /// Of real TFLite, for a .tflite file: "reference", "optimized" or "xnnpack". Else empty.
  std::string kernels{};

  bool operator==(const Capturing&) const = default;
};

struct CaptureRequest {
  std::string path;
  Capturing how;
  /// Empty for subgraph 0.
  std::string signature;
  /// Of the model under suspicion, with its names for them.
  std::vector<NamedValue> inputs;
};

/// Whether the extension is that of a Keras, ONNX or exported PyTorch model.
bool isFrameworkModel(const std::string& path);
const std::vector<std::string>& tfliteKernelNames();

/// `how`, if the file is to be run by a framework. Throws if it says how, and the file is not.
std::optional<Capturing> capturingFor(const std::string& path, Capturing how);

/// `values` are those of the entry's inputs.
CaptureRequest captureRequestFor(std::string path, Capturing how, const Model& model,
                                 const std::string& signature, const std::vector<Value>& values);

Reference referenceOf(std::string label, const std::vector<NamedValue>& tensors);

}  // namespace cs
