#include "core/diagnose/compare/tally.h"

#include <algorithm>
#include <utility>

#include "core/base/error.h"
#include "core/compute/encoding.h"
#include "core/diagnose/match/alignment.h"

namespace cs {
namespace {

int64_t joinedAxis(const Node& concatenation, int64_t rank) {
  const int64_t axis = concatenation.options.integer("axis");
  return axis < 0 ? axis + rank : axis;
}

/// The last, unless a CONCATENATION has joined along a shorter one: a detector's [1, 84, 8400].
int64_t channelAxisOf(const DataFlow& flow, TensorId id, const Shape& shape) {
  const Node* node = flow.producer(flow.source(id));
  if (!node || node->code != Op::Concatenation ||
      flow.graph().tensors[node->output()].type.shape != shape) {
    return -1;
  }
  const int64_t axis = joinedAxis(*node, std::ssize(shape));
  return shape[axis] < shape.back() ? axis : -1;
}

/// Adds to the error of each operand's part of a CONCATENATION's result.
void addParts(const Graph& graph, const Node& node, const Value& own, const Value& reference,
              std::vector<ErrorSums>& parts) {
  const int64_t axis = joinedAxis(node, own.type().rank());
  const AxisSplit split = splitAt(own.shape(), axis);
  Ints ends;
  for (const TensorId id : node.inputs) {
    const TensorType& type = graph.tensors[id].type;
    ends.push_back((ends.empty() ? 0 : ends.back()) + (axis < type.rank() ? type.dim(axis) : 0));
  }
  if (ends.back() != split.size) return;
  // Short runs are summed as columns, which takes fewer calls.
  constexpr int64_t kShortRun = 64;
  const int64_t columns = split.inner < kShortRun ? split.inner : 1;
  const std::vector<ErrorSums> slices =
      errorsByChannel(own, reference, {split.size * columns, split.inner / columns});
  parts.resize(ends.size());
  for (int64_t part = 0, slice = 0; part < std::ssize(ends); ++part) {
    for (; slice < ends[part] * columns; ++slice) parts[part] += slices[slice];
  }
}

bool isSameArithmetic(const PairingRequest& request, const TensorPair& match,
                      const TensorType& theirs) {
  const Graph& graph = request.flow.graph();
  if (!theirs.isQuantized() || !sameEncoding(theirs, graph.tensors[match.tensor].type))
    return false;
  if (!request.referenceFlow) return true;
  const Node* other = request.referenceFlow->producer(match.reference);
  const auto isAlike = [&](TensorId a, TensorId b) {
    return a == kNoTensor || b == kNoTensor
               ? a == b
               : sameEncoding(graph.tensors[a].type,
                              request.referenceFlow->graph().tensors[b].type);
  };
  return other &&
         std::ranges::equal(request.flow.producer(match.tensor)->inputs, other->inputs, isAlike);
}

}  // namespace

Tally::Tally(const PairingRequest& request, const std::vector<TensorPair>& matches,
             Comparison& result)
    : flow_(request.flow),
      reference_(request.reference),
      result_(result),
      rowsOf_(request.plain.size()) {
  std::vector<bool> isUsed(reference_.tensors.size());
  for (const TensorPair& match : request.inputMatches) isUsed[match.reference] = true;
  for (const TensorPair& match : matches) {
    isUsed[match.reference] = true;
    rowsOf_[match.tensor].push_back(result.tensors.size());
    const TensorType& type = request.plain[match.tensor].type();
    const Value typed = typedLike(reference_.tensors[match.reference], type);
    const TensorError error(channelAxisOf(flow_, match.tensor, type.shape));
    result.tensors.push_back(
        {.match = match,
         .node = flow_.topology().producer(match.tensor),
         .referenceName = reference_.labelOf(match.reference),
         .precision = request.precisionOf(match.tensor, match.reference),
         .isSameArithmetic = typed && isSameArithmetic(request, match, typed.type()),
         .referenceStep = typed ? stepOf(typed.type()) : 0,
         .accumulated = error,
         .local = error});
  }
  // Lists and resources have nothing to be matched by.
  const auto isHandle = [](DType dtype) { return kindOf(dtype) == DTypeKind::Handle; };
  for (const TensorId id : flow_.computed()) {
    if (rowsOf_[id].empty() && !isHandle(flow_.graph().tensors[id].type.dtype))
      result.unmatched.push_back(id);
  }
  for (int32_t i = 0; i < std::ssize(isUsed); ++i) {
    const Value& value = reference_.tensors[i].value;
    if (!isUsed[i] && value && !isHandle(value.dtype()))
      result.unmatchedReference.push_back(reference_.labelOf(i));
  }
}

void Tally::startRecord(std::string name, const Trace& plain) {
  record_ = {std::move(name), std::vector<RecordValues::Triple>(result_.tensors.size()), plain};
  health_ = {};
}

Value Tally::measure(TensorId id, const Value& local) {
  const Value plain = std::exchange(record_.operands[id], local);
  Value replacement;
  for (const size_t row : rowsOf_[id]) {
    const Value& aligned = (record_.tensors[row] = measureRow(row, local, plain)).reference;
    if (aligned && !replacement)
      record_.operands[id] = replacement = encodedAs(aligned, local.type());
  }
  return replacement;
}

RecordValues::Triple Tally::measureRow(size_t row, const Value& local, const Value& plain) {
  ComparedTensor& compared = result_.tensors[row];
  const ReferenceTensor& theirs = reference_.tensors[compared.match.reference];
  const Value aligned = alignedWith(local.type(), theirs, compared.match.axes);
  if (!aligned) {
    if (theirs.value.count() != local.count()) {
      compared.misfit = fmt::format("its result has the shape {}, and the reference's {}",
                                    formatShape(local.shape()), formatShape(theirs.value.shape()));
    }
    return {};
  }
  const double db = compared.local.add(local, aligned).sqnr();
  health_ = std::min(health_, {db < noiseLimitDb(compared.precision) ? row : SIZE_MAX, db});
  const bool plainFits = plain.shape() == local.shape();
  if (plainFits) compared.accumulated.add(plain, aligned);
  const Node& node = flow_.graph().nodes[compared.node];
  if (node.code == Op::Concatenation && local.type().isQuantized())
    addParts(flow_.graph(), node, local, aligned, compared.parts);
  return {plainFits ? plain : Value(), local, aligned};
}

void Tally::finishRecord() {
  ++result_.records;
  if (!worstHealth_ || health_ < *worstHealth_) {
    worstHealth_ = health_;
    result_.worstRecord = std::move(record_);
  }
  record_ = {};
}

}  // namespace cs
