#pragma once

#include "core/ir/tensor_type.h"

namespace cs {

class Buffer;

/// An index into Graph::tensors.
using TensorId = int32_t;
constexpr TensorId kNoTensor = -1;

/// TFLite's compressed layout: a tree with one level per entry of `traversalOrder`.
struct Sparsity {
  struct IndexList {
    std::vector<int32_t> values{};
    /// How the file stores them: int32, uint16 or uint8. Absent lists have 0 bytes.
    int bytesEach = 0;
  };
  struct Level {
    bool isSparse = false;
    int32_t denseSize = 0;
    IndexList segments{};
    IndexList indices{};
  };
  Ints traversalOrder{};
  Ints blockMap{};
  std::vector<Level> levels{};
};

/// TFLite Micro's compression: the tensor's data are indices into a table of values.
struct LookupTable {
  /// One table for each channel, all of the same length.
  std::shared_ptr<const Buffer> values;
  int indexBits;
};

struct VariantElement {
  Shape shape;
  DType dtype;
  bool hasRank;
};

/// A tensor as the model declares it.
struct Tensor {
  /// May be empty, repeated or not UTF-8.
  std::string name{};
  /// Unknown dimensions are 1 here.
  TensorType type{};
  /// The shape with -1 for unknown dimensions. May be empty if there are none.
  Shape signature{};
  std::shared_ptr<const Buffer> data{};
  std::shared_ptr<const Sparsity> sparsity{};
  std::shared_ptr<const LookupTable> lookupTable{};
  std::vector<VariantElement> variantElements{};
  bool isVariable = false;
  bool hasRank = false;
  /// Circle's compression_type. Such data is kept, but cannot be decoded.
  int8_t compression = 0;

  const Shape& shapeWithUnknowns() const {
    return signature.size() == type.shape.size() ? signature : type.shape;
  }
  /// Only `hasRank`, or data, tells a scalar from a tensor whose writer knew no shape.
  bool hasUnknownRank() const { return type.shape.empty() && !hasRank && !data; }
  bool hasUnknownDimension() const {
    for (const int64_t size : shapeWithUnknowns()) {
      if (size < 0) return true;
    }
    return false;
  }
};

}  // namespace cs
