#pragma once

#include "core/data/npy.h"
#include "core/run/entry_point.h"

namespace cs {

struct Inputs {
  /// The inputs of each run, in the graph's order. There is one run, unless they are a sequence.
  std::vector<std::vector<Value>> runs;
  /// What was done to make them fit, and what was made up.
  std::vector<std::string> notices;
};

/// Reads `arguments`, each "FILE" or "NAME=FILE", and fits them to the entry point's inputs. With
/// none, the inputs are seeded random values. With `isSequence`, the data's first axis counts runs.
Inputs loadInputs(const Model& model, const EntryPoint& entry,
                  const std::vector<std::string>& arguments, bool isSequence = false);

/// The data as the tensor takes it: with a batch axis added, narrowed or quantized, each of which
/// adds a notice. Throws, showing both types, if it does not fit.
Value fitInput(const Value& data, const Tensor& tensor, std::vector<std::string>& notices);

/// The same for the same seed. Floats lie in [-1, 1), and plain integers, often indices, are 0
/// or 1.
Value randomValue(const TensorType& type, uint64_t seed);

}  // namespace cs
