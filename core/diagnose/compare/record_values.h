#pragma once

#include "core/diagnose/compare/noise_account.h"
#include "core/diagnose/match/trace.h"

namespace cs {

/// The inputs of one record, in the graph's order.
struct RecordInputs {
  /// As the model takes them.
  std::vector<Value> values{};
  /// As they were given, before an input's type rounded and clipped them.
  std::vector<Value> given{};
};

/// What a comparison knows of one record.
struct RecordValues {
  /// All three have the model's shape and axis order, or are the same excerpt. They are empty where
  /// the sizes differ.
  struct Triple {
    Value plain;
    Value local;
    Value reference;
  };

  /// As InputRecord has it.
  std::string name{};
  RecordInputs inputs{};
  /// By matched tensor.
  std::vector<Triple> tensors{};
  std::vector<NoiseAccount> accounts{};
  /// By tensor: what operators read of it when their local error was measured.
  Trace operands{};
  /// By tensor: what its operator gives in float from the reference's values.
  Trace exact{};
  /// By tensor of a reference model.
  Trace referenceTrace{};
};

}  // namespace cs
