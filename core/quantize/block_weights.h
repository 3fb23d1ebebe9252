#pragma once

#include <map>

#include "core/ir/value.h"
#include "core/passes/edit_log.h"
#include "core/quantize/compensation.h"

// The weight matrices of a language model, and their forms in 4 and 8 bits.

namespace cs {

constexpr int64_t kWeightsInBlock = 32;

/// Float weights that only products and lookups read. Signatures share them.
struct SharedMatrix {
  std::vector<TensorRef> tensors;
  std::vector<NodeRef> readers;
  Value reals;
  /// Not a table, nor with rows that are no whole blocks.
  bool canBeInBlocks;
};
std::vector<SharedMatrix> matricesOf(const Model& model);

/// What a matrix has been multiplied with.
class SeenInputs {
 public:
  void add(std::span<const float> rows, int64_t depth);
  /// For each stretch of a row. Inputs of different stretches are taken to be unrelated.
  std::vector<Compensation> compensations() const;

 private:
  std::vector<Eigen::MatrixXf> products_;
  int64_t count_ = 0;
};

struct PackedMatrix {
  Tensor codes;
  /// Of blocks; without data for a scale in each row.
  Tensor scales{};
};
/// In 4 bits. Without inputs, each weight is rounded by itself.
PackedMatrix inBlocks(const Value& reals, const SeenInputs& inputs = {});
/// In 8 bits, with a scale for each row.
PackedMatrix inBytes(const Value& reals);

/// By index in `matrices`.
using Packings = std::map<size_t, PackedMatrix>;
PassResult withPackings(const Model& model, const std::vector<SharedMatrix>& matrices,
                        const Packings& packings);

}  // namespace cs
