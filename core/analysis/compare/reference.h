#pragma once

#include "core/ir/model.h"
#include "core/ir/value.h"

namespace cs {

struct ReferenceTensor {
  std::string name;
  /// Empty for a tensor that the reference model neither takes nor computes from its inputs.
  Value value;
  /// `value` holds bytes, whose type only the model's tensor can tell.
  bool isRaw = false;
};

/// What a model is held against: another model, or the tensors dumped from one run.
struct Reference {
  /// The path, for messages.
  std::string label;
  /// Null for a dump.
  ModelPtr model{};
  /// Of a model, they are indexed as in its subgraph 0, and get their values from each run.
  std::vector<ReferenceTensor> tensors{};
};

Reference referenceTo(ModelPtr model, std::string label);

/// A model, an .npz or .npy file, or a folder of .npy and raw files. Errors name the file.
Reference openReference(const std::string& path);

/// What is left of a name once it has been a file's: "a/b:0" and "a_b_0" give the same.
std::string nameKey(std::string_view name);

}  // namespace cs
