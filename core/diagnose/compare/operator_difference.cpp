#include "core/diagnose/compare/operator_difference.h"

#include <algorithm>
#include <map>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/compute/error_sums.h"
#include "core/compute/real_reader.h"
#include "core/diagnose/compare/dither.h"
#include "core/format/custom_options.h"
#include "core/ir/constant.h"
#include "core/ir/convert.h"

namespace cs {
namespace {

using Deviations = std::vector<Deviation>;

/// Quantizers and converters set these as they like.
constexpr std::string_view kIncidentalOptions[] = {"asymmetric_quantize_inputs", "new_shape",
                                                   "pot_scale_int16", "quantized_bias_type"};

std::string describeOption(std::string_view name, std::string_view ours, std::string_view theirs) {
  return fmt::format("its {} is {}, and the reference's {}", name, printable(ours),
                     printable(theirs));
}

void addOptions(const Options& ours, const Options& theirs, Deviations& found) {
  if (ours.table() != theirs.table()) return;
  for (size_t i = 0; i < ours.fields().size(); ++i) {
    const std::string_view name = ours.fields()[i].name;
    if (ours[i] == theirs[i] || std::ranges::count(kIncidentalOptions, name) > 0 ||
        name.find("subgraph") != std::string_view::npos)
      continue;
    found.push_back({describeOption(name, ours.text(i), theirs.text(i)),
                     [i, wanted = theirs[i]](Node& node, auto&) { node.options[i] = wanted; }});
  }
}

/// A key that only one has may hold its default. Keys with a leading underscore are converters'.
void addCustomOptions(const std::string& ours, const std::string& theirs, Deviations& found) {
  if (ours == theirs) return;
  const auto entries = CustomOptions(theirs).entries();
  const std::map<std::string, std::string> wanted(entries.begin(), entries.end());
  for (const auto& [name, value] : CustomOptions(ours).entries()) {
    const auto other = wanted.find(name);
    if (name.starts_with('_') || other == wanted.end() || other->second == value) continue;
    found.push_back({describeOption(name, value, other->second),
                     [theirs](Node& node, auto&) { node.customOptions = theirs; }});
  }
}

struct Constant {
  /// Null if the operand is absent.
  const Tensor* tensor = nullptr;
  Value value{};

  /// The energy of the error that storing it has brought.
  double roundingNoise() const {
    return isRounded(*tensor)
               ? errorsByChannel(ditheredConstant(*tensor, value, 0), value, {})[0].noise
               : 0;
  }
};

/// Nothing if the operand is computed.
std::optional<Constant> constantOf(const DataFlow& flow, TensorId operand) {
  if (!flow.graph().hasTensor(operand)) return Constant();
  const TensorId id = flow.beforeEncoding(operand);
  const Tensor& tensor = flow.graph().tensors[id];
  if (flow.varies(operand) || !tensor.data) return std::nullopt;
  return Constant{&tensor, decodeConstant(flow.graph(), id)};
}

std::string valuesDifference(const std::string& role, const Constant& ours,
                             const Constant& theirs) {
  constexpr double kFloatRounding = 1e-10;
  constexpr double kSigmas = 5;
  constexpr double kLeastGain = 0.01;
  if (identical(ours.value, theirs.value) && sameEncoding(ours.value.type(), theirs.value.type()))
    return {};
  const ErrorSums error = errorsByChannel(ours.value, theirs.value, {})[0];
  const double rounding =
      ours.roundingNoise() + theirs.roundingNoise() + kFloatRounding * error.signal;
  // Rounding errors have no direction, so even a slight gain stands out among many.
  const double gain = error.signal > 0 ? error.product / error.signal : 1;
  const double spread = std::sqrt(rounding / error.signal / static_cast<double>(error.count));
  const double rest = error.noise - (gain - 1) * (gain - 1) * error.signal;
  // Quantizers that compensate errors move a weight by up to a step.
  const double allowed = 12 * rounding;
  // Weights of less than half a step all fall to 0, which is a slight gain too.
  constexpr double kLeastShare = 0.15;
  if (gain == 0 && rest <= 1e-4 * error.noise)
    return fmt::format("the values of its {} are all 0", role);
  if (error.count > 1 && rest <= (1 - kLeastShare) * error.noise &&
      std::abs(gain - 1) > std::max(kLeastGain, kSigmas * spread) &&
      rest <= allowed + 1e-4 * error.noise && error.nonFinite == 0)
    return fmt::format("the values of its {} are {:.3g} times the reference's", role, gain);
  if (error.noise <= allowed && error.nonFinite == 0) return {};
  if (error.count == 1) {
    return describeOption(role, fmt::format("{:.6g}", realAt(ours.value, 0)),
                          fmt::format("{:.6g}", realAt(theirs.value, 0)));
  }
  return fmt::format("the values of its {} are not the reference's", role);
}

std::string constantDifference(const std::string& role, const Constant& ours,
                               const Constant& theirs) {
  for (const Constant* side : {&ours, &theirs}) {
    if (side->value && !isNumeric(side->value.dtype())) return {};
  }
  if (!ours.value || !theirs.value) {
    const Value& present = ours.value ? ours.value : theirs.value;
    if (!present || errorsByChannel(present, present, {})[0].signal == 0) return {};
    return fmt::format(fmt::runtime(ours.value ? "it has a {}, and the reference none"
                                               : "it lacks the reference's {}"),
                       role);
  }
  if (ours.value.count() == theirs.value.count())
    return ours.value.count() == 0 ? "" : valuesDifference(role, ours, theirs);
  return fmt::format("the shape of its {} is {}, and the reference's {}", role,
                     formatShape(ours.value.shape()), formatShape(theirs.value.shape()));
}

}  // namespace

Deviations deviationsOf(const DataFlow& ours, const Node& node, const DataFlow& theirs,
                        const Node& reference) {
  if (operatorName(node) != operatorName(reference))
    return {{"the reference has " + printable(shownName(reference)) + " there"}};
  Deviations found;
  addOptions(node.options, reference.options, found);
  addCustomOptions(node.customOptions, reference.customOptions, found);
  for (size_t i = 0; i < std::max(node.inputs.size(), reference.inputs.size()); ++i) {
    const std::optional<Constant> own = constantOf(ours, node.input(i));
    const std::optional<Constant> other = constantOf(theirs, reference.input(i));
    if (!own || !other) continue;
    std::string text = constantDifference(operatorOf(node).inputRole(i), *own, *other);
    if (text.empty()) continue;
    found.push_back(
        {std::move(text), [i, wanted = other->value](Node&, std::vector<Value>& operands) {
           operands.resize(std::max(operands.size(), i + 1));
           operands[i] = wanted;
         }});
  }
  return found;
}

}  // namespace cs
