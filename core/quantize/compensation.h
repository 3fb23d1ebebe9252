#pragma once

#include <Eigen/Core>

namespace cs {

/// Rounds a row of weights one input after the other, and lets the later ones make up for the error
/// on inputs like those that were seen (Frantar et al., GPTQ).
class Compensation {
 public:
  /// `products` has the lower half of the sum of the outer products of `seen` inputs.
  Compensation(Eigen::MatrixXf products, int64_t seen);

  /// False if the inputs were all 0, or not finite.
  bool isUsable() const { return lower_.size() > 0; }
  /// The sum of each input's squares.
  const Eigen::VectorXf& energies() const { return energies_; }
  /// Each weight as a whole number of its step, from -highest to highest.
  Eigen::VectorXf round(const Eigen::VectorXf& weights, const Eigen::VectorXf& steps,
                        float highest) const;

 private:
  Eigen::VectorXf energies_;
  Eigen::MatrixXf lower_;
};

/// Few levels serve most weights better if the largest are clipped: the step up to `widest` with
/// the least error.
float bestStep(const Eigen::VectorXf& weights, const Eigen::VectorXf& energies, float widest,
               float highest);

}  // namespace cs
