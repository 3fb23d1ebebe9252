#include "core/quantize/compensation.h"

#include <Eigen/Cholesky>
#include <algorithm>

namespace cs {

Compensation::Compensation(Eigen::MatrixXf products, int64_t seen)
    : energies_(products.diagonal()) {
  // Few inputs seem more alike than they are.
  const float damping =
      std::max(0.01F, 0.1F * static_cast<float>(products.cols()) / static_cast<float>(seen));
  products.diagonal().array() += damping * energies_.mean();
  const Eigen::LLT<Eigen::MatrixXf> factored(products);
  if (factored.info() == Eigen::Success && energies_.allFinite()) lower_ = factored.matrixL();
}

Eigen::VectorXf Compensation::round(const Eigen::VectorXf& weights, const Eigen::VectorXf& steps,
                                    float highest) const {
  // With H = L Lᵀ, the error of each column is best made up for by those before it.
  const int64_t columns = weights.size();
  Eigen::VectorXf levels(columns);
  Eigen::VectorXf errors(columns);
  for (int64_t column = columns; column-- > 0;) {
    const int64_t later = columns - column - 1;
    const float wanted = weights[column] + lower_.col(column).tail(later).dot(errors.tail(later)) /
                                               lower_(column, column);
    levels[column] = std::clamp(std::rint(wanted / steps[column]), -highest, highest);
    errors[column] = weights[column] - steps[column] * levels[column];
  }
  return levels;
}

float bestStep(const Eigen::VectorXf& weights, const Eigen::VectorXf& energies, float widest,
               float highest) {
  std::pair best(INFINITY, widest);
  for (int percent = 100; percent >= 50; percent -= 2) {
    const float step = widest * static_cast<float>(percent) / 100;
    float error = 0;
    for (int64_t i = 0; i < weights.size(); ++i) {
      const float miss =
          weights[i] - step * std::clamp(std::rint(weights[i] / step), -highest, highest);
      error += energies[i] * miss * miss;
    }
    best = std::min(best, {error, step});
  }
  return best.second;
}

}  // namespace cs
