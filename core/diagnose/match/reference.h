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
  /// Of a log with several inferences: each one's tensors, indexed as `tensors` is.
  std::vector<std::vector<ReferenceTensor>> runs{};

  /// The tensor's name, or "tensor 7" if it has none.
  std::string labelOf(int32_t index) const;
};

Reference referenceToSubgraph(ModelPtr model, std::string label, int32_t graph);
/// The subgraph of that signature if the model has several, and else subgraph 0.
Reference referenceTo(ModelPtr model, std::string label, const std::string& signature = {});

/// Throws, naming `label`, if the text holds no numbers.
Reference referenceInLog(std::string_view text, const std::string& label);

/// A model, an .npz or .npy file, a log, or a folder of .npy, raw or text files. Errors name the
/// file.
Reference openReference(const std::string& path, const std::string& signature = {});

/// The relative error of storing a number as a dump's floats are stored: 0 for float32, and more if
/// all are 16-bit floats, even widened ones.
double roundoffOf(const std::vector<ReferenceTensor>& dump);

}  // namespace cs
