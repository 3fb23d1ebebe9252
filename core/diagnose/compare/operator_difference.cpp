#include "core/diagnose/compare/operator_difference.h"

#include <algorithm>
#include <map>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/compute/error_sums.h"
#include "core/compute/real_reader.h"
#include "core/diagnose/match/data_flow.h"
#include "core/format/custom_options.h"
#include "core/ir/constant.h"
#include "core/ops/registry.h"

namespace cs {
namespace {

/// Quantizers and converters set these as they like.
constexpr std::string_view kIncidentalOptions[] = {"asymmetric_quantize_inputs", "new_shape",
                                                   "pot_scale_int16", "quantized_bias_type"};

std::string describeOption(std::string_view name, std::string_view ours, std::string_view theirs) {
  return fmt::format("its {} is {}, and the reference's {}", name, printable(ours),
                     printable(theirs));
}

std::string optionDifference(const Options& ours, const Options& theirs) {
  if (ours.table() != theirs.table()) return {};
  for (size_t i = 0; i < ours.fields().size(); ++i) {
    const std::string_view name = ours.fields()[i].name;
    if (ours[i] == theirs[i] || std::ranges::count(kIncidentalOptions, name) > 0) continue;
    return describeOption(name, ours.text(i), theirs.text(i));
  }
  return {};
}

/// A key that only one has may hold its default. Keys with a leading underscore are converters'.
std::string customOptionDifference(const CustomOptions& ours, const CustomOptions& theirs) {
  const auto entries = theirs.entries();
  const std::map<std::string, std::string> wanted(entries.begin(), entries.end());
  for (const auto& [name, value] : ours.entries()) {
    const auto other = wanted.find(name);
    if (!name.starts_with('_') && other != wanted.end() && other->second != value)
      return describeOption(name, value, other->second);
  }
  return {};
}

std::string constantDifference(const std::string& role, const Value& ours, const Value& theirs) {
  if (ours.count() != theirs.count()) {
    return fmt::format("the shape of its {} is {}, and the reference's {}", role,
                       formatShape(ours.shape()), formatShape(theirs.shape()));
  }
  if (!isNumeric(ours.dtype()) || !isNumeric(theirs.dtype())) return {};
  const ErrorSums error = errorsByChannel(ours, theirs, {})[0];
  const Precision precision = std::max(precisionOf(ours.type()), precisionOf(theirs.type()));
  const double step = std::max(stepOf(ours.type()), stepOf(theirs.type()));
  if (error.sqnr() >= noiseLimitDb(precision) || (error.nonFinite == 0 && error.largest <= step))
    return {};
  return fmt::format("the values of its {} are not the reference's", role);
}

}  // namespace

std::string operatorDifference(const Graph& graph, const Node& node, const Graph& referenceGraph,
                               const Node& reference) {
  if (operatorName(node) != operatorName(reference))
    return "the reference has " + printable(operatorName(reference)) + " there";
  std::string difference = optionDifference(node.options, reference.options);
  if (difference.empty()) {
    difference = customOptionDifference(CustomOptions(node.customOptions),
                                        CustomOptions(reference.customOptions));
  }
  for (size_t i = 0; i < node.inputs.size() && difference.empty(); ++i) {
    const TensorId ours = node.inputs[i];
    const TensorId theirs = reference.input(i);
    if (!graph.hasTensor(ours) || !referenceGraph.hasTensor(theirs) || !graph.tensors[ours].data ||
        !referenceGraph.tensors[theirs].data) {
      continue;
    }
    difference = constantDifference(operatorOf(node).inputRole(i), decodeConstant(graph, ours),
                                    decodeConstant(referenceGraph, theirs));
  }
  return difference;
}

}  // namespace cs
