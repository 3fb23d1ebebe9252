#pragma once

#include "core/base/function_ref.h"
#include "core/quantize/precision.h"
#include "core/run/trial.h"

namespace cs {

/// Something for each tensor, by subgraph.
template <class T>
class ByTensor {
 public:
  ByTensor() = default;
  explicit ByTensor(const Model& model) {
    for (const Graph& graph : model.graphs) all_.emplace_back(graph.tensors.size());
  }

  T& operator[](TensorRef ref) { return all_[ref.graph][ref.tensor]; }
  const T& operator[](TensorRef ref) const { return all_[ref.graph][ref.tensor]; }
  const std::vector<T>& ofGraph(int32_t graph) const { return all_[graph]; }

  void forEach(FunctionRef<void(TensorRef, T&)> visit) {
    for (int32_t graph = 0; graph < std::ssize(all_); ++graph) {
      for (TensorId id = 0; id < std::ssize(all_[graph]); ++id) visit({graph, id}, all_[graph][id]);
    }
  }

 private:
  std::vector<std::vector<T>> all_;
};

/// The records for each signature that has some. Those of the first are judged by.
using Samples = std::vector<TrialSetup>;

/// Gets each float32 value that is no constant, and may return one to take its place.
using Watch = FunctionRef<Value(TensorRef, const Value&)>;
/// Returns the outputs. Of the values that no operator computes, only inputs can be replaced.
std::vector<Value> runWatched(Runner& runner, const Model& model, int32_t graph,
                              std::vector<Value> inputs, Watch watch);

/// `work` is called for each record, in a lane, with a way to run the model on it.
void forEachSample(const ModelPtr& model, const Samples& samples,
                   FunctionRef<Trial::Conclusion(FunctionRef<void(Watch)> run)> work);

/// What the values of a tensor were, for each index of its last axis, or for all together if that
/// varies or is very long. It has no channels if the tensor was never computed.
struct Observed {
  static Observed of(const Value& value);
  void add(const Observed& other);

  Range range() const;
  bool isFinite() const { return !channels.empty() && std::isfinite(range().amplitude()); }
  double meanSquareOf(size_t channel) const { return squares[channel] / static_cast<double>(rows); }

  std::vector<Range> channels;
  std::vector<double> squares;
  /// How many values each channel had.
  int64_t rows = 0;

 private:
  void mergeChannels();
};

using Calibration = ByTensor<Observed>;

/// Throws, naming the record, if an input holds NaN or infinity.
Calibration calibrate(const ModelPtr& model, const Samples& samples);

}  // namespace cs
