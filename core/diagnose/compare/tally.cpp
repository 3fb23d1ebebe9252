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
    : flow_(request.flow), result_(result), rowsOf_(request.plain.size()) {
  const Reference& reference = request.reference;
  std::vector<bool> isUsed(reference.tensors.size());
  for (const TensorPair& match : request.inputMatches) isUsed[match.reference] = true;
  for (const TensorPair& match : matches) {
    isUsed[match.reference] = true;
    rowsOf_[match.tensor].push_back(result.tensors.size());
    const TensorType& type = request.plain[match.tensor].type();
    const Value typed = typedLike(reference.tensors[match.reference], type);
    const TensorError error(channelAxisOf(flow_, match.tensor, type.shape));
    result.tensors.push_back(
        {.match = match,
         .node = flow_.topology().producer(match.tensor),
         .referenceName = reference.labelOf(match.reference),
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
    const Value& value = reference.tensors[i].value;
    if (!isUsed[i] && value && !isHandle(value.dtype()))
      result.unmatchedReference.push_back(reference.labelOf(i));
  }
}

Tally::Sheet Tally::startSheet(std::string name, const Trace& plain) const {
  return {{std::move(name), std::vector<RecordValues::Triple>(result_.tensors.size()), plain}};
}

Value Tally::enter(Sheet& sheet, const std::vector<ReferenceTensor>& reference, TensorId id,
                   const Value& local) const {
  RecordValues& record = sheet.values;
  const Value plain = std::exchange(record.operands[id], local);
  Value replacement;
  for (const size_t row : rowsOf_[id]) {
    const TensorPair& match = result_.tensors[row].match;
    const ReferenceTensor& theirs = reference[match.reference];
    if (const Value aligned = alignedWith(local.type(), theirs, match.axes)) {
      record.tensors[row] = {plain.shape() == local.shape() ? plain : Value(), local, aligned};
      if (!replacement) record.operands[id] = replacement = encodedAs(aligned, local.type());
    } else if (theirs.value.count() != local.count()) {
      sheet.misfits[row] =
          fmt::format("its result has the shape {}, and the reference's {}",
                      formatShape(local.shape()), formatShape(theirs.value.shape()));
    }
  }
  return replacement;
}

Tally::Health Tally::measure(size_t row, const RecordValues::Triple& values) {
  const auto& [plain, local, reference] = values;
  ComparedTensor& compared = result_.tensors[row];
  const double db = compared.local.add(local, reference).sqnr();
  if (plain) compared.accumulated.add(plain, reference);
  const Node& node = flow_.graph().nodes[compared.node];
  if (node.code == Op::Concatenation && local.type().isQuantized())
    addParts(flow_.graph(), node, local, reference, compared.parts);
  return {db < noiseLimitDb(compared.precision) ? row : SIZE_MAX, db};
}

void Tally::add(const Sheet& sheet) {
  for (const auto& [row, misfit] : sheet.misfits) result_.tensors[row].misfit = misfit;
  Health health;
  for (size_t row = 0; row < sheet.values.tensors.size(); ++row) {
    const RecordValues::Triple& values = sheet.values.tensors[row];
    if (values.reference) health = std::min(health, measure(row, values));
  }
  ++result_.records;
  if (!worstHealth_ || health < *worstHealth_) {
    worstHealth_ = health;
    result_.worstRecord = sheet.values;
  }
}

}  // namespace cs
