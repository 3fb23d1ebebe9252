#pragma once

#include "core/diagnose/compare/record_values.h"
#include "core/diagnose/match/reference.h"
#include "core/diagnose/match/tensor_pair.h"

namespace cs {

/// The reference's side of one record.
struct ReferenceRun {
  std::vector<ReferenceTensor> tensors;
  /// Of a model, by tensor: all values, and the rounding noise that arises just before each matched
  /// one.
  Trace trace{};
  std::vector<double> noises{};
};

/// A run in which each matched tensor is replaced by its reference as soon as it is computed, so
/// that every operator starts from right inputs. Any thread may make one.
class GuidedRun {
 public:
  /// The flow must outlive this. `roundoff` is that of a dump's floats.
  GuidedRun(const DataFlow& flow, std::vector<TensorPair> pairs, double roundoff);

  const std::vector<TensorPair>& pairs() const { return pairs_; }
  /// These pairs are measured, but the model's own values go on.
  void withhold(std::vector<bool> isWithheld) { isWithheld_ = std::move(isWithheld); }

  RecordValues run(Runner& runner, RoundingShadow& shadow, const RecordInputs& inputs,
                   const Trace& plain, const ReferenceRun& theirs) const;

 private:
  /// Returns the reference's value, if later operators can read it.
  Value measure(size_t row, const Value& local, const Forecast& forecast, const Value& plain,
                const ReferenceRun& theirs, RecordValues& record) const;

  const DataFlow& flow_;
  std::vector<TensorPair> pairs_;
  double roundoff_;
  /// By tensor.
  std::vector<std::vector<size_t>> rowsOf_;
  std::vector<bool> isWithheld_;
};

/// Runs a reference model, and predicts the noise of the tensors that `pairs` name.
ReferenceRun runReference(const DataFlow& flow, const Reference& reference, Runner& runner,
                          RoundingShadow& shadow, const RecordInputs& inputs,
                          const std::vector<TensorPair>& pairs);

/// The last, unless a CONCATENATION has joined along a shorter one: a detector's [1, 84, 8400].
int64_t channelAxisOf(const DataFlow& flow, TensorId id, const Shape& shape);

}  // namespace cs
