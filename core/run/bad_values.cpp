#include "core/run/bad_values.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"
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

int64_t findOverflow(const Value& value, float sign) {
  return findFloat(value, [=](float x) { return x * sign > kLargestFloat16 && !std::isinf(x); });
}

/// As the logarithm of zeros and ones is.
bool isPureMask(const Value& value) {
  return findFloat(value, [](float x) { return x != 0 && x != -INFINITY; }) < 0 &&
         findFloat(value, [](float x) { return x == 0; }) >= 0;
}

class Operands {
 public:
  enum Which : uint8_t { kAny, kComputed };

  Operands(const OperatorEvent& event, FunctionRef<bool(TensorId)> isComputed)
      : event_(event), isComputed_(isComputed) {}

  bool haveNan() const { return have(findNan, kComputed); }
  bool pass(float limit, Which which = kAny) const {
    return have([=](const Value& value) { return findBeyond(value, limit); }, which);
  }

 private:
  bool have(auto find, Which which) const {
    const Node& node = event_.model.graphs[event_.node.graph].nodes[event_.node.node];
    for (size_t i = 0; i < event_.inputs.size(); ++i) {
      if (find(event_.inputs[i]) >= 0 && (which == kAny || isComputed_(node.inputs[i])))
        return true;
    }
    return false;
  }

  const OperatorEvent& event_;
  FunctionRef<bool(TensorId)> isComputed_;
};

/// A mask explains values far below zero, but none far above.
int64_t findInfinityStart(const Operands& operands, const Value& result, bool hasStarted) {
  if (hasStarted && (operands.pass(kLargestFloat32) || operands.pass(-kLargestFloat32))) return -1;
  const int64_t above = findBeyond(result, kLargestFloat32);
  if (above >= 0 && !operands.pass(kLargestFloat32, Operands::kComputed)) return above;
  const bool isExplained =
      operands.pass(-kDeepMask) || operands.pass(kLargestFloat32) || isPureMask(result);
  return isExplained ? -1 : findBeyond(result, -kLargestFloat32);
}

int64_t findOverflowStart(const Operands& operands, const Value& result, bool hasStarted) {
  const bool arrivesAbove = operands.pass(kLargestFloat16, Operands::kComputed);
  if (hasStarted && (arrivesAbove || operands.pass(-kLargestFloat16, Operands::kComputed)))
    return -1;
  const int64_t above = findOverflow(result, 1);
  // Padding and clamping with the largest float stand for infinity, and survive float16 as that.
  if (above >= 0 && !arrivesAbove && !operands.pass(kDeepMask)) return above;
  const bool isExplained = operands.pass(-kLargestFloat16) || operands.pass(kLargestFloat16);
  return isExplained ? -1 : findOverflow(result, -1);
}

}  // namespace

bool holdsBadValue(const Value& value, BadValue kind) {
  switch (kind) {
    case BadValue::Nan: return findNan(value) >= 0;
    case BadValue::Infinity: return findFloat(value, [](float x) { return std::isinf(x); }) >= 0;
    case BadValue::BeyondFloat16: break;
  }
  return findOverflow(value, 1) >= 0 || findOverflow(value, -1) >= 0;
}

bool holdsBadValue(const Value& value) {
  return findFloat(value, [](float x) { return !(std::abs(x) <= kLargestFloat16); }) >= 0;
}

int64_t findStart(BadValue kind, const OperatorEvent& event, const Value& result,
                  FunctionRef<bool(TensorId)> isComputed, bool hasStarted) {
  if (!holdsBadValue(result, kind)) return -1;
  const Operands operands(event, isComputed);
  switch (kind) {
    case BadValue::Nan: return operands.haveNan() ? -1 : findNan(result);
    case BadValue::Infinity: return findInfinityStart(operands, result, hasStarted);
    case BadValue::BeyondFloat16: break;
  }
  return findOverflowStart(operands, result, hasStarted);
}

std::string describeElement(const OperatorEvent& event, const Value& result, int64_t position) {
  const OpEntry& entry = operatorOf(event.model.graphs[event.node.graph].nodes[event.node.node]);
  const bool isElementwise = entry.has(Trait::Elementwise);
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
      if (range.nans > 0) {
        parts = {fmt::format("{} NaN in its {}", range.nans, entry.inputRole(i))};
        break;
      }
      parts.push_back(fmt::format("{} from {:.6g} to {:.6g}{}", entry.inputRole(i), range.min,
                                  range.max, range.infinities > 0 ? " and infinite" : ""));
    }
  }
  return fmt::format("element {} is {}{}{}", formatShape(index),
                     std::isnan(realAt(result, position)) ? "NaN" : formatElement(result, position),
                     parts.empty() ? "" : ", with ", join(parts));
}

double saturatedShare(const Value& value) {
  if (!value || !value.type().isQuantized() || value.count() == 0) return 0;
  return static_cast<double>(statisticsOf(value).whole.saturated) /
         static_cast<double>(value.count());
}

}  // namespace cs
