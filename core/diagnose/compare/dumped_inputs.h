#pragma once

#include "core/diagnose/compare/record_values.h"
#include "core/diagnose/match/name_hints.h"
#include "core/diagnose/match/tensor_pair.h"

namespace cs {

/// What a dump says about the inputs that it was made from.
struct DumpedInputs {
  std::vector<TensorPair> pairs{};
  /// The given inputs, with the dump's in their place where it has them.
  RecordInputs inputs{};
  /// Whether it has them all.
  bool isComplete = false;
  /// For the first that is not the given one: "the dump's input 'x' has the other byte order".
  std::string difference{};
};

/// Finds them by name, by value, or by shape if the dump's first layers then fit better.
DumpedInputs findDumpedInputs(const DataFlow& flow, const Runner& runner, const NameHints& names,
                              const std::vector<ReferenceTensor>& dump, const RecordInputs& given);

/// Of a log with several inferences, those that were made from these inputs, or else the closest.
std::vector<size_t> runsMadeFrom(const DataFlow& flow, const Runner& runner,
                                 const RecordInputs& inputs, const Reference& log);

}  // namespace cs
