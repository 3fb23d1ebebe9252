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
/// `first` is the tensor that an inference starts with.
std::vector<size_t> runsMadeFrom(const DataFlow& flow, const Runner& runner,
                                 const RecordInputs& inputs, const Reference& log,
                                 int32_t first = 0);

/// A capture that began in the middle of an inference joins the end of each to the start of the
/// next. If the inference on these inputs starts in the run before `later` and ends in it, moves
/// all ends back by one run. Returns the tensor that an inference starts with.
int32_t regroupRuns(const DataFlow& flow, const Runner& runner, const RecordInputs& inputs,
                    size_t later, Reference& log);

}  // namespace cs
