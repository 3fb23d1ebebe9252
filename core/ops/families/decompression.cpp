// TFLite Micro's TFLM_DECODE. Each result has two operands: a stream of bits, and 16 bytes that
// say how to read it, followed by a table.

#include "core/base/text.h"
#include "core/ir/compressed_elements.h"
#include "core/ops/kit/kernel_kit.h"

namespace cs::ops {
namespace {

constexpr int64_t kHeaderSize = 16;

enum class Method : uint8_t { Lookup, Huffman, Pruning };

struct Header {
  Method method;
  uint8_t version;
  uint8_t unused[2];
  uint8_t methodVersion;
  uint8_t parameters;
  uint8_t valuesPerChannel;

  IndexedElements indexing() const { return {parameters & 7, valuesPerChannel}; }
};

int64_t bytesOf(const TensorType& type) { return storedSize(type.dtype, type.count()); }

Types inferDecode(const OpView& op) {
  require(op.inputCount() == 2 * op.outputCount(), "it has {} for {}, which take two each",
          plural(op.inputCount(), "input"), plural(op.outputCount(), "output"));
  Types results;
  for (int i = 0; i < op.outputCount(); ++i) {
    requireSaneType(results.emplace_back(op.output(i)));
    op.withIntegers(2 * i);
    op.check(bytesOf(op.withIntegers(2 * i + 1)) >= kHeaderSize, 2 * i + 1,
             "is shorter than a header of {} bytes", kHeaderSize);
  }
  return results;
}

Value decode(const TensorType& type, const Bytes& stream, const Bytes& ancillary) {
  const auto header = ancillary.read<Header>(0);
  const Bytes table = ancillary.slice(kHeaderSize, ancillary.size() - kHeaderSize);
  require(header.version == 1 && header.methodVersion == 1,
          "version {}.{} of the compression is unknown", header.version, header.methodVersion);
  switch (header.method) {
    case Method::Lookup: return header.indexing().decode(type, stream, table);
    case Method::Huffman:
      return decodeHuffman(type, stream,
                           {table, (header.parameters & 1) != 0, (header.parameters >> 4) + 1});
    case Method::Pruning: return decodePruned(type, stream, table);
  }
  fail("compression method {} is unknown", static_cast<int>(header.method));
}

Kernel prepareDecode(const OpView& op) {
  std::vector<Value> results;
  for (int i = 0; i < op.outputCount(); ++i) {
    results.push_back(withContext(op.definition().outputRole(i), [&] {
      return decode(op.output(i), op.value(2 * i).bytes(), op.value(2 * i + 1).bytes());
    }));
  }
  return [results = std::move(results)](Call& call) {
    for (int i = 0; i < call.outputCount(); ++i) call.setOutput(i, results[i]);
  };
}

constexpr OpDef kOperators[] = {
    {.code = Op::Custom,
     .customCode = "TFLM_DECODE",
     .category = Category::Conversion,
     .inputs = "encoded ancillary further_pairs?...",
     .outputs = "output...",
     .traits = Trait::StaysAsWritten,
     .infer = inferDecode,
     .prepare = prepareDecode},
};

}  // namespace

Family decompression() { return kOperators; }

}  // namespace cs::ops
