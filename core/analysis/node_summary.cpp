#include "core/analysis/node_summary.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/format/dispatch_options.h"
#include "core/ir/sparsity.h"

namespace cs {
namespace {

void addFlexBuffer(std::vector<Property>& options, std::string_view name, std::string_view bytes) {
  const CustomOptions decoded(bytes);
  for (auto& [key, value] : decoded.entries())
    options.push_back({std::move(key), std::move(value)});
  if (!decoded.isMap() && !bytes.empty())
    options.push_back({std::string(name), plural(std::ssize(bytes), "byte")});
}

std::vector<Property> optionsOf(const Node& node) {
  std::vector<Property> options;
  const auto fields = node.options.fields();
  for (size_t i = 0; i < fields.size(); ++i) {
    if (fields[i].storage == Storage::Uint8) {
      addFlexBuffer(options, fields[i].name, std::get<std::string>(node.options[i]));
    } else {
      options.push_back({std::string(fields[i].name), printable(node.options.text(i))});
    }
  }
  addFlexBuffer(options, "custom_options", node.customOptions);
  return options;
}

/// Under the keys that later files have among the options.
void addEarlyBytecode(std::vector<Property>& options, const Model& model, const Node& node) {
  const auto range = bytecodeEntry(model, node) ? bytecodeRange(model, node) : std::nullopt;
  if (!range) return;
  options.push_back({"bytecode_offset", std::to_string(range->offset)});
  options.push_back({"bytecode_size", std::to_string(range->size)});
}

std::string sourceOf(const ModelFacts& facts, TensorRef tensor) {
  const Topology& topology = facts.topology(tensor.graph);
  const Tensor& declared = facts.graph(tensor.graph).tensors[tensor.tensor];
  if (const NodeId producer = topology.producer(tensor.tensor); producer != kNoNode) {
    return fmt::format("operator {} ({})", producer,
                       printable(shownName(facts.node({tensor.graph, producer}))));
  }
  if (topology.isInput(tensor.tensor)) return "graph input";
  if (declared.isVariable) return "variable";
  return declared.data ? "constant" : "no data";
}

std::string operandLine(const OperandSummary& operand, bool withSource) {
  if (operand.tensor == kNoTensor) return fmt::format("  {}: {}\n", operand.role, operand.source);
  return fmt::format("  {}: {} {}{}{}\n", operand.role, operand.name, formatType(operand.type),
                     withSource ? " <- " + operand.source : "",
                     operand.quantization.empty() ? "" : "; " + operand.quantization);
}

}  // namespace

OperandSummary summarizeTensor(const ModelFacts& facts, TensorRef tensor, std::string role) {
  const Graph& graph = facts.graph(tensor.graph);
  if (!graph.hasTensor(tensor.tensor)) {
    return {.role = std::move(role),
            .source = tensor.tensor == kNoTensor
                          ? "absent"
                          : fmt::format("tensor {}, which does not exist", tensor.tensor)};
  }
  return {.role = std::move(role),
          .tensor = tensor.tensor,
          .name = tensorLabel(graph, tensor.tensor),
          .type = facts.shownType(tensor),
          .quantization = describeQuantization(graph.tensors[tensor.tensor].type),
          .source = sourceOf(facts, tensor),
          .producer = facts.topology(tensor.graph).producer(tensor.tensor)};
}

NodeSummary summarizeNode(const ModelFacts& facts, NodeRef ref) {
  const Node& node = facts.node(ref);
  const OpEntry& entry = operatorOf(node);
  const StaticTypes::NodeFacts& found = facts.types(ref.graph).facts(ref.node);
  NodeSummary summary{
      .title = fmt::format("{}.{}", nameOf(facts.model().format), printable(operatorName(node))),
      .category = entry.category,
      .version = node.version,
      .options = optionsOf(node),
      .problem = found.problem,
      .warnings = found.warnings,
      .cost = facts.cost(ref)};
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    summary.inputs.push_back(
        summarizeTensor(facts, {ref.graph, node.inputs[i]}, entry.inputRole(i)));
  }
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    summary.outputs.push_back(
        summarizeTensor(facts, {ref.graph, node.outputs[i]}, entry.outputRole(i)));
  }
  addEarlyBytecode(summary.options, facts.model(), node);
  for (const uint32_t origin : node.origins) {
    const std::string_view name = nameOfOrigin(facts.model(), origin);
    summary.origins.push_back(name.empty() ? fmt::format("source {}", origin) : printable(name));
  }
  if (!entry.canRun() && summary.problem.empty())
    summary.warnings.emplace_back("there is no kernel for this operator");
  return summary;
}

std::string formatSummary(const NodeSummary& summary) {
  std::string text = fmt::format("{} ({})\n", summary.title, summary.state());
  if (summary.version != 1) text += fmt::format("  version: {}\n", summary.version);
  for (const OperandSummary& input : summary.inputs) text += operandLine(input, true);
  for (const auto& [name, value] : summary.options) text += fmt::format("  {} = {}\n", name, value);
  for (const OperandSummary& output : summary.outputs) text += operandLine(output, false);
  for (const std::string& warning : summary.warnings)
    text += fmt::format("  warning: {}\n", warning);
  return text;
}

std::string describeRealRange(const TensorType& type, int64_t channel) {
  const IntegerRange range = rangeOf(type.dtype);
  const auto real = [&](int64_t stored) {
    return (static_cast<double>(stored) - static_cast<double>(type.zeroPoint(channel))) *
           type.scale(channel);
  };
  return fmt::format("[{:.4g}, {:.4g}]", real(range.lowest), real(range.highest));
}

std::string describeQuantization(const TensorType& type) {
  if (!type.quantization) return {};
  const Quantization& q = *type.quantization;
  if (const auto* blocks = std::get_if<BlockQuantization>(&q.details)) {
    return fmt::format("blocks of {}, scales in tensor {}", blocks->blockSize, blocks->scales);
  }
  if (const auto* mx = std::get_if<MxQuantization>(&q.details))
    return fmt::format("MX groups along axis {}", mx->axis);
  if (std::holds_alternative<CustomQuantization>(q.details)) return "custom quantization";
  if (type.isPerChannel()) {
    const auto [least, most] = std::ranges::minmax(q.scales);
    return fmt::format("{} scales along axis {}, from {:.4g} to {:.4g}", q.scales.size(),
                       type.channelAxis(), least, most);
  }
  if (type.isQuantized()) {
    return fmt::format("scale {:.6g}, zero point {}, range {}", type.scale(), type.zeroPoint(),
                       describeRealRange(type, 0));
  }
  if (q.min.size() == 1 && q.max.size() == 1)
    return fmt::format("recorded range [{:.4g}, {:.4g}]", q.min[0], q.max[0]);
  return {};
}

std::string describeStorage(const Tensor& tensor) {
  if (tensor.compression != 0) return "compressed";
  if (tensor.lookupTable)
    return fmt::format("compressed: {}-bit indices into a table", tensor.lookupTable->indexBits);
  if (!tensor.sparsity) return {};
  try {
    requireSaneShape(tensor.type.shape);
    const int64_t stored = checkSparsity(*tensor.sparsity, tensor.type.shape);
    return fmt::format("sparse{}: {} of {} elements stored",
                       tensor.sparsity->blockMap.empty() ? "" : " in blocks", stored,
                       tensor.type.count());
  } catch (const Error& error) {
    return fmt::format("sparse, but {}", error.what());
  }
}

}  // namespace cs
