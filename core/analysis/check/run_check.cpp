#include "core/analysis/check/run_check.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/compute/real_reader.h"
#include "core/compute/strided.h"
#include "core/compute/tensor_statistics.h"
#include "core/ir/convert.h"
#include "core/ops/registry.h"

namespace cs {
namespace {

constexpr float kLargestFloat16 = 65504;
constexpr float kLargestFloat32 = std::numeric_limits<float>::max();
/// Masks are often the lowest float, and two of them add up to -inf.
constexpr float kDeepMask = 1e30F;
constexpr double kHeavySaturation = 0.25;
constexpr int64_t kFewestForShare = 16;

/// The first element of a float value that passes the test, or -1.
int64_t findFloat(const Value& value, auto test) {
  if (!value || !isFloat(value.dtype())) return -1;
  const Value reals = dequantize(value);
  const std::span<const float> elements = reals.as<float>();
  const auto found = std::ranges::find_if(elements, test);
  return found == elements.end() ? -1 : found - elements.begin();
}

int64_t findNan(const Value& value) {
  return findFloat(value, [](float x) { return std::isnan(x); });
}

/// Above a positive limit, or below a negative one.
int64_t findBeyond(const Value& value, float limit) {
  return findFloat(value, [=](float x) { return limit > 0 ? x > limit : x < limit; });
}

/// As the logarithm of zeros and ones is.
bool isPureMask(const Value& value) {
  return findFloat(value, [](float x) { return x != 0 && x != -INFINITY; }) < 0 &&
         findFloat(value, [](float x) { return x == 0; }) >= 0;
}

/// The operands' elements for an elementwise operator, and else their ranges.
std::string describeOperands(const OperatorEvent& event, const Value& result, int64_t position) {
  const Operator& entry = operatorOf(event.model.graphs[event.node.graph].nodes[event.node.node]);
  const bool isElementwise = entry.category == Category::Arithmetic ||
                             (entry.category == Category::Activation && entry.code != Op::Softmax &&
                              entry.code != Op::LogSoftmax);
  const Ints index = unravel(position, result.shape());
  std::vector<std::string> parts;
  for (size_t i = 0; i < event.inputs.size(); ++i) {
    const Value& operand = event.inputs[i];
    if (!operand || !isFloat(operand.dtype()) || operand.count() == 0) continue;
    const Shape& shape = operand.shape();
    const bool broadcasts =
        shape.size() <= index.size() &&
        std::equal(shape.rbegin(), shape.rend(), result.shape().rbegin(),
                   [](int64_t own, int64_t wanted) { return own == 1 || own == wanted; });
    if (isElementwise && broadcasts) {
      const Ints strides = broadcastStrides(shape, result.shape());
      int64_t at = 0;
      for (size_t axis = 0; axis < index.size(); ++axis) at += index[axis] * strides[axis];
      parts.push_back(fmt::format("{} = {}", entry.inputRole(i), formatElement(operand, at)));
    } else {
      const Statistics range = statisticsOf(operand).whole;
      parts.push_back(fmt::format("{} from {:.6g} to {:.6g}{}", entry.inputRole(i), range.min,
                                  range.max, range.infinities > 0 ? " and infinite" : ""));
    }
  }
  return fmt::format("element {} is {}{}{}", formatShape(index),
                     std::isnan(realAt(result, position)) ? "NaN" : formatElement(result, position),
                     parts.empty() ? "" : ", with ", join(parts));
}

}  // namespace

RunCheck::RunCheck(const ModelFacts& facts, bool hasRealInputs, std::vector<Problem>& problems)
    : facts_(facts), hasRealInputs_(hasRealInputs), problems_(problems) {
  for (const Problem& known : problems) {
    if (known.node) reported_.emplace(known.kind, *known.node);
  }
}

void RunCheck::afterOperator(const OperatorEvent& event) {
  positions_.emplace(event.node, std::ssize(positions_));
  // What comes out of a subgraph started at an operator inside it.
  if (operatorOf(facts_.node(event.node)).trait == Trait::CallsSubgraphs) return;
  for (const Value& result : event.outputs) {
    if (!result) continue;
    if (result.type().isQuantized()) checkSaturation(event, result);
    if (findFloat(result, [](float x) { return !(std::abs(x) <= kLargestFloat16); }) >= 0)
      checkFloats(event, result);
  }
}

void RunCheck::checkFloats(const OperatorEvent& event, const Value& result) {
  const Node& node = facts_.node(event.node);
  // Constants and the model's inputs have no operator of their own, so their reader answers.
  const auto anyOperand = [&](bool mustBeComputed, auto find) {
    for (size_t i = 0; i < event.inputs.size(); ++i) {
      const TensorRef tensor{event.node.graph, node.inputs[i]};
      if (!event.inputs[i] || find(event.inputs[i]) < 0) continue;
      const bool isGiven = facts_.isConstant(tensor) ||
                           (tensor.graph == 0 && facts_.topology(0).isInput(tensor.tensor));
      if (!mustBeComputed || !isGiven) return true;
    }
    return false;
  };
  const auto arrives = [&](float limit, bool mustBeComputed = false) {
    return anyOperand(mustBeComputed, [&](const Value& each) { return findBeyond(each, limit); });
  };
  const auto start = [&](ProblemKind kind, std::string_view what, int64_t position) {
    if (position < 0 || reported_.contains({kind, event.node})) return;
    report(kind, true, event.node,
           fmt::format("{} starts here: {}", what, describeOperands(event, result, position)));
  };

  if (!anyOperand(true, findNan)) start(ProblemKind::Nan, "NaN", findNan(result));

  // A mask explains values far below zero, but none far above.
  const bool followsInfinity = kindsSeen_.contains(ProblemKind::Infinity) &&
                               (arrives(kLargestFloat32) || arrives(-kLargestFloat32));
  if (!followsInfinity && !arrives(kLargestFloat32, true))
    start(ProblemKind::Infinity, "infinity", findBeyond(result, kLargestFloat32));
  if (!followsInfinity && !arrives(-kDeepMask) && !arrives(kLargestFloat32) && !isPureMask(result))
    start(ProblemKind::Infinity, "infinity", findBeyond(result, -kLargestFloat32));

  const bool followsOverflow = kindsSeen_.contains(ProblemKind::Float16) &&
                               (arrives(kLargestFloat16, true) || arrives(-kLargestFloat16, true));
  if (followsOverflow) return;
  const auto findOverflow = [&](float sign) {
    return findFloat(result, [=](float x) { return x * sign > kLargestFloat16 && !std::isinf(x); });
  };
  constexpr std::string_view kOverflow = "a value beyond float16's 65504";
  // Padding and clamping with the largest float stand for infinity, and survive float16 as that.
  if (!arrives(kLargestFloat16, true) && !arrives(kDeepMask))
    start(ProblemKind::Float16, kOverflow, findOverflow(1));
  if (!arrives(-kLargestFloat16) && !arrives(kLargestFloat16))
    start(ProblemKind::Float16, kOverflow, findOverflow(-1));
}

void RunCheck::checkSaturation(const OperatorEvent& event, const Value& result) {
  const Node& node = facts_.node(event.node);
  const Operator& entry = operatorOf(node);
  // Activations saturate by design, and the rest pass on what they are given.
  if (result.count() < kFewestForShare || entry.category == Category::Activation ||
      entry.category == Category::Pooling || entry.trait == Trait::MovesData) {
    return;
  }
  const Statistics statistics = statisticsOf(result).whole;
  const double share =
      static_cast<double>(statistics.saturated) / static_cast<double>(result.count());
  const bool endsAtSix = std::abs(statistics.max - 6) <= result.type().scale();
  if (share < kHeavySaturation || endsAtSix) return;
  report(ProblemKind::Saturation, false, event.node,
         fmt::format("{:.0f}% of its result lies at an end of the {} range", 100 * share,
                     nameOf(result.dtype())));
}

void RunCheck::runFinished(const Model& /*model*/, int32_t /*graph*/,
                           std::span<const Value> outputs) {
  if (unchanged_.empty()) unchanged_.assign(outputs.begin(), outputs.end());
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (unchanged_[i] && !identical(unchanged_[i], outputs[i])) unchanged_[i] = {};
  }
}

void RunCheck::runFailed(NodeRef node, const std::string& message) {
  const bool isOurLimit = node.node != kNoNode && !operatorOf(facts_.node(node)).canRun();
  problems_.push_back({ProblemKind::RunFailed, hasRealInputs_ && !isOurLimit,
                       node.node == kNoNode ? std::nullopt : std::optional(node),
                       message + "; the run ends here, so later values are not checked"});
}

void RunCheck::finish(bool inputsVaried) {
  record_.clear();
  for (size_t i = 0; i < unchanged_.size(); ++i) {
    const Value& output = unchanged_[i];
    if (!output || !isNumeric(output.dtype())) continue;
    const Statistics range = statisticsOf(output).whole;
    if (inputsVaried) {
      reportOutput(i, "is the same for every record");
    } else if (output.count() > 1 && range.min == range.max && range.nans + range.infinities == 0) {
      reportOutput(i, fmt::format("is {:.6g} in every element", range.min));
    }
  }
}

void RunCheck::reportOutput(size_t index, std::string_view text) {
  const TensorId id = facts_.graph(0).outputs[index];
  const NodeId producer = facts_.topology(0).producer(id);
  if (producer == kNoNode) return;
  report(ProblemKind::ConstantOutput, false, {0, producer},
         fmt::format("the output '{}' {}", tensorLabel(facts_.graph(0), id), text));
}

int64_t RunCheck::positionOf(NodeRef node) const {
  const auto found = positions_.find(node);
  return found == positions_.end() ? std::ssize(positions_) : found->second;
}

void RunCheck::report(ProblemKind kind, bool isFault, NodeRef node, const std::string& text) {
  if (!reported_.emplace(kind, node).second) return;
  kindsSeen_.insert(kind);
  const std::string where = !hasRealInputs_   ? " (on random inputs)"
                            : record_.empty() ? ""
                                              : " (" + printable(record_) + ")";
  problems_.push_back({kind, isFault && hasRealInputs_, node,
                       fmt::format("{}: {}{}", nodeLabel(facts_.model(), node), text, where)});
}

}  // namespace cs
