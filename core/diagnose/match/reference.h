#pragma once

#include "core/diagnose/match/data_flow.h"
#include "core/ir/value.h"

namespace cs {

struct ReferenceTensor {
  /// Unless it is an array, only the model's tensor can tell its type and shape.
  enum class Form : uint8_t {
    Array,
    /// `value` holds bytes.
    Raw,
    /// `value` holds the numbers of a log, as float64.
    Decimal,
    Hex,
  };

  std::string name;
  /// Empty for a tensor that the reference model neither takes nor computes from its inputs.
  Value value;
  Form form = Form::Array;
  /// The unit of the last digit that was printed; 0 for integers, and unless it is from a log.
  double resolution = 0;

  bool isPrinted() const { return form == Form::Decimal || form == Form::Hex; }
};

/// What a model is held against: another model, or the tensors dumped from one run.
struct Reference {
  /// The path, for messages.
  std::string label;
  /// Null for a dump.
  ModelPtr model{};
  /// Of a model, they are indexed as in `graph`, and get their values from each run.
  std::vector<ReferenceTensor> tensors{};
  int32_t graph = 0;
  /// What the digits of a log can hold.
  Precision precision = Precision::Float32;

  /// The tensor's name, or "tensor 7" if it has none.
  std::string labelOf(int32_t index) const;
};

/// The subgraph of that signature if the model has several, and else subgraph 0.
Reference referenceTo(ModelPtr model, std::string label, const std::string& signature = {});

/// Throws, naming `label`, if the text holds no numbers.
Reference referenceInLog(std::string_view text, const std::string& label);

/// A model, an .npz or .npy file, a log, or a folder of .npy, raw or text files. Errors name the
/// file.
Reference openReference(const std::string& path, const std::string& signature = {});

/// What is left of a name once it has been a file's: "a/b:0" and "a_b_0" give the same.
std::string nameKey(std::string_view name);
/// The keys of the words in a log's label, any of which may be a tensor's name.
std::vector<std::string> wordKeys(std::string_view label);

}  // namespace cs
