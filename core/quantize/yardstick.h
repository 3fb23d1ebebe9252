#pragma once

#include "core/ir/model.h"
#include "core/ir/value.h"

namespace cs {

/// For each part of a model's results, its noise as a share of its variance.
using Noises = std::vector<double>;

/// The mean of the parts' SQNRs, so that each counts alike whatever its unit.
double scoreOf(const Noises& noises);
double worstDbOf(const Noises& noises);

/// Where a quantized model is held against its float original: at each output, and at each part of
/// one that a CONCATENATION has joined. A softmax, an index or a custom operator hides how near its
/// answer came to changing, so there it is at their operands.
class Yardstick {
 public:
  struct Sums {
    double count = 0;
    double sum = 0;
    double squares = 0;
    double noise = 0;
  };

  explicit Yardstick(const Graph& graph);

  /// The tensors of the float graph whose values it needs.
  const std::vector<TensorId>& tensors() const { return tensors_; }
  /// For one record, with a value for each of those; `own` may be quantized.
  std::vector<Sums> measure(const std::vector<Value>& own, const std::vector<Value>& exact) const;
  static void add(std::vector<Sums>& total, const std::vector<Sums>& more);
  /// Parts that never vary are left out.
  static Noises noisesOf(const std::vector<Sums>& total);

 private:
  struct Layout {
    /// The lengths of the parts, which repeat until the value ends; none for a single part.
    Ints runs{};
    /// Whether adding the same to a whole row changes nothing.
    bool isLogits = false;
  };

  std::vector<TensorId> tensors_;
  std::vector<Layout> layouts_;
};

}  // namespace cs
