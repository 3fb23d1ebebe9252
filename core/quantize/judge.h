#pragma once

#include "core/quantize/workshop.h"
#include "core/quantize/yardstick.h"

namespace cs {

/// How near a quantized model comes to the float one, on records that it was not fitted on.
struct Standing {
  Noises noises{};
  /// By the labels, if there are any and the answers have classes.
  std::optional<double> accuracy{};
  /// With the float model's answers, if they have classes and it was asked for.
  std::optional<double> agreement{};

  double db() const { return scoreOf(noises); }
};

/// Some of the records, in their order.
RecordsPtr subsetOf(RecordsPtr records, Ints indices);

class Judge {
 public:
  /// It keeps the float model's results on the first hundred or so records.
  Judge(ModelPtr source, TrialSetup heldOut, bool measuresAgreement);

  /// Of a model that came from the source.
  Standing standingOf(const PassResult& quantized) const;
  /// The float model's.
  std::optional<double> floatAccuracy() const { return floatAccuracy_; }
  int64_t records() const { return setup_.records->size(); }

 private:
  using Take = FunctionRef<Trial::Conclusion(int64_t record, const std::vector<Value>& values)>;
  void run(const ModelPtr& model, const std::vector<TensorId>& tensors, Take take) const;

  ModelPtr source_;
  TrialSetup setup_;
  int32_t graph_;
  bool measuresAgreement_;
  Yardstick yardstick_;
  /// By record.
  std::vector<std::vector<Value>> exact_;
  std::optional<double> floatAccuracy_;
};

}  // namespace cs
