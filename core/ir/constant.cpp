#include "core/ir/constant.h"

#include "core/base/error.h"
#include "core/ir/buffer.h"
#include "core/ir/compressed_elements.h"
#include "core/ir/packed_types.h"
#include "core/ir/sparsity.h"
#include "core/ir/stored_matrix.h"

namespace cs {
namespace {

const BlockQuantization* blocksOf(const Tensor& tensor) {
  const QuantizationPtr& quantization = tensor.type.quantization;
  return quantization ? std::get_if<BlockQuantization>(&quantization->details) : nullptr;
}

void checkBlocks(const Graph& graph, const Tensor& tensor, const BlockQuantization& blocks) {
  const int64_t size = blocks.blockSize;
  require(size > 0 && tensor.type.rank() > 0 && tensor.type.dim(-1) % size == 0,
          "blocks of {} do not fit shape {}", size, formatShape(tensor.type.shape));
  const auto checkPerBlock = [&](TensorId id, std::string_view role) {
    require(graph.hasTensor(id) && graph.tensors[id].data && !blocksOf(graph.tensors[id]),
            "its block {} (tensor {}) are not a plain constant", role, id);
    checkConstant(graph, id);
    require(graph.tensors[id].type.count() == tensor.type.count() / size,
            "it has {} block {} for {} blocks", graph.tensors[id].type.count(), role,
            tensor.type.count() / size);
  };
  checkPerBlock(blocks.scales, "scales");
  if (blocks.zeroPoints != kNoTensor) checkPerBlock(blocks.zeroPoints, "zero points");
}

Value decodeIfAny(const Graph& graph, TensorId id) {
  return id == kNoTensor ? Value() : decodeConstant(graph, id);
}

IndexedElements indexingOf(const Tensor& tensor) {
  const LookupTable& table = *tensor.lookupTable;
  require(table.values->problem().empty(), "its lookup table: {}", table.values->problem());
  const int64_t values = table.values->size() / elementSize(tensor.type.dtype);
  return {table.indexBits, values / tensor.type.channels().size};
}

}  // namespace

TensorType valueTypeOf(const Tensor& tensor) {
  const bool isMx = tensor.type.dtype == DType::Mxfp4 || tensor.type.dtype == DType::Mxint8;
  const bool widened = memoryType(tensor.type.dtype) == DType::Float32 && !isMx;
  if (tensor.data && (widened || blocksOf(tensor))) return {DType::Float32, tensor.type.shape};
  return tensor.type;
}

void checkConstant(const Graph& graph, TensorId id) {
  const Tensor& tensor = graph.tensors[id];
  requireSaneType(tensor.type);
  if (!tensor.data) return;
  require(tensor.data->problem().empty(), "{}", tensor.data->problem());
  if (tensor.compression != 0) return;
  if (tensor.lookupTable) {
    indexingOf(tensor).check(tensor.type, tensor.data->size(), tensor.lookupTable->values->size());
    return;
  }
  const int64_t count =
      tensor.sparsity ? checkSparsity(*tensor.sparsity, tensor.type.shape) : tensor.type.count();
  const int64_t needed = storedSize(tensor.type.dtype, count);
  if (tensor.data->size() < needed) {
    fail("it has {} bytes where {} needs {}", tensor.data->size(), formatType(tensor.type), needed);
  }
  const BlockQuantization* blocks = blocksOf(tensor);
  if (blocks && !blocks->isMultiAxis) checkBlocks(graph, tensor, *blocks);
}

Value decodeConstant(const Graph& graph, TensorId id) {
  const Tensor& tensor = graph.tensors[id];
  checkConstant(graph, id);
  if (!tensor.data) return Value::zeros(tensor.type);
  require(tensor.compression == 0, "Huffman-compressed data cannot be decoded");
  if (tensor.lookupTable) {
    return indexingOf(tensor).decode(tensor.type, tensor.data->content(),
                                     tensor.lookupTable->values->content());
  }
  Value value;
  if (tensor.sparsity) {
    const int64_t count = checkSparsity(*tensor.sparsity, tensor.type.shape);
    const Value stored = unpackElements({tensor.type.dtype, {count}}, tensor.data->content());
    value = densify(*tensor.sparsity, stored,
                    {stored.dtype(), tensor.type.shape, tensor.type.quantization});
  } else {
    value = unpackElements(tensor.type, tensor.data->content());
  }
  const BlockQuantization* blocks = blocksOf(tensor);
  if (!blocks) return value;
  require(!blocks->isMultiAxis, "multi-axis quantization cannot be decoded");
  return applyBlocks(value, blocks->blockSize, decodeConstant(graph, blocks->scales),
                     decodeIfAny(graph, blocks->zeroPoints));
}

Value constantAsStored(const Graph& graph, TensorId id) {
  const Tensor& tensor = graph.tensors[id];
  const TensorType& type = tensor.type;
  const BlockQuantization* blocks = blocksOf(tensor);
  checkConstant(graph, id);
  const bool isPlain = tensor.data && !tensor.sparsity && !tensor.lookupTable &&
                       tensor.compression == 0 && !(blocks && blocks->isMultiAxis);
  const bool isPacked =
      isInteger(type.dtype) ? elementSize(type.dtype) == 1 : memoryType(type.dtype) != type.dtype;
  // No byte or GGML block may span two rows.
  if (!isPlain || !isPacked || type.rank() != 2 || type.count() == 0 || type.dim(1) % 32 != 0 ||
      storedSize(type.dtype, type.dim(1)) == 0)
    return decodeConstant(graph, id);
  return Value::standingFor(std::make_shared<StoredMatrix>(StoredMatrix{
      std::make_shared<TensorType>(valueTypeOf(tensor)), type.dtype, tensor.data->content(),
      blocks ? blocks->blockSize : 0, decodeIfAny(graph, blocks ? blocks->scales : kNoTensor),
      decodeIfAny(graph, blocks ? blocks->zeroPoints : kNoTensor)}));
}

Tensor makeConstant(std::string name, const Value& value) {
  return {.name = std::move(name),
          .type = value.type(),
          .data = std::make_shared<Buffer>(packElements(value)),
          .hasRank = true};
}

}  // namespace cs
