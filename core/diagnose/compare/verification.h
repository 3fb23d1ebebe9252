#pragma once

#include "core/ir/value.h"
#include "core/ops/run_options.h"
#include "core/passes/optimize.h"

// Whether an edit kept the values: both versions run, and their outputs are compared.

namespace cs {

struct VerificationInputs {
  int32_t graph = 0;
  /// For either version, in the graph's order. Where they are missing or fit neither, seeded ones
  /// are used.
  std::vector<Value> values{};
  /// Whether they are in the layout of the version after the edit.
  bool areForAfter = false;
  RunOptions options{};
};

struct Verdict {
  enum class Kind : uint8_t {
    /// Floats within 1e-5 + 1e-4 of the output's largest magnitude, quantized values within one
    /// step, and all else equal.
    Kept,
    Differs,
    /// The version after the edit fails, or gives another shape.
    Broken,
    /// The version before it cannot run.
    Unknown,
  };

  Kind kind = Kind::Kept;
  /// In real numbers, at the output that comes closest to its tolerance, or furthest past it.
  double largestDifference = 0;
  double tolerance = 0;
  std::string output{};
  /// Why it is Broken or Unknown.
  std::string reason{};
  bool isSeeded = false;

  bool isFault() const { return kind == Kind::Differs || kind == Kind::Broken; }
  /// "the largest difference on seeded inputs is 2.4e-07, in 'logits' (tolerance 0.00081)".
  std::string text() const;
};

/// A model with state runs twice, so that what it carries over counts too.
Verdict verify(const ModelPtr& before, const ModelPtr& after, const std::vector<EditLog>& logs,
               const VerificationInputs& inputs, const std::stop_token& stop = {});

/// Verifies `result`, which `request` made of `model`, at each of the entry points. On a fault it
/// throws, naming the first rewrite after which the values are wrong.
std::vector<Verdict> requireValuesKept(const ModelPtr& model, const OptimizeRequest& request,
                                       const PassResult& result,
                                       const std::vector<VerificationInputs>& entries);

}  // namespace cs
