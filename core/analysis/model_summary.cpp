#include "core/analysis/model_summary.h"

#include <algorithm>

#include "core/analysis/quantization_scheme.h"
#include "core/base/sort_unique.h"
#include "core/base/text.h"
#include "core/ir/buffer.h"
#include "core/ir/bundle.h"

namespace cs {
namespace {

/// Short text, such as a runtime version, is shown. Of anything else, the size.
std::string describeContent(const BufferPtr& data) {
  constexpr int64_t kLongestText = 64;
  if (!data) return "no data";
  try {
    require(data->problem().empty(), "{}", data->problem());
    if (data->size() <= kLongestText) {
      const Bytes content = data->content();
      const std::string_view text =
          content.text().substr(0, content.text().find_last_not_of('\0') + 1);
      if (!text.empty() && std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; }))
        return std::string(text);
    }
    return formatBytes(data->size());
  } catch (const Error& error) {
    return error.what();
  }
}

SignatureSummary summarizeSignature(const ModelFacts& facts, const Signature& signature) {
  SignatureSummary summary{printable(signature.key), signature.graph,
                           graphLabel(facts.model(), signature.graph)};
  if (!facts.model().hasGraph(signature.graph)) return summary;
  for (const auto& [name, tensor] : signature.inputs)
    summary.inputs.push_back(summarizeTensor(facts, {signature.graph, tensor}, printable(name)));
  for (const auto& [name, tensor] : signature.outputs)
    summary.outputs.push_back(summarizeTensor(facts, {signature.graph, tensor}, printable(name)));
  return summary;
}

std::string describeVersions(const std::vector<int32_t>& versions) {
  std::vector<std::string> numbers;
  for (const int32_t version : versions) numbers.push_back(std::to_string(version));
  return fmt::format("version{} {}", versions.size() > 1 ? "s" : "", join(numbers));
}

std::string section(std::string_view title, const std::vector<SignatureSummary>& signatures) {
  std::string text = signatures.empty() ? "" : fmt::format("\n{}\n", title);
  for (const SignatureSummary& signature : signatures) {
    text += fmt::format("  {}, in {}\n", signature.key, signature.graphName);
    for (const auto& [side, ports] :
         {std::pair("input", &signature.inputs), {"output", &signature.outputs}}) {
      for (const OperandSummary& port : *ports) {
        text += fmt::format(
            "    {} {}: {}\n", side, port.role,
            port.tensor == kNoTensor ? port.source : port.name + " " + formatType(port.type));
      }
    }
  }
  return text;
}

std::string section(std::string_view title, const std::vector<Property>& properties) {
  std::string text = properties.empty() ? "" : fmt::format("\n{}\n", title);
  for (const auto& [name, value] : properties) text += fmt::format("  {}: {}\n", name, value);
  return text;
}

std::string section(std::string_view title, const std::vector<OperandSummary>& operands) {
  std::vector<Property> lines;
  for (const OperandSummary& operand : operands) {
    const std::string quantization =
        operand.quantization.empty() ? "" : "; " + operand.quantization;
    lines.push_back(operand.tensor == kNoTensor
                        ? Property{operand.role, operand.source}
                        : Property{operand.name, formatType(operand.type) + quantization});
  }
  return section(title, lines);
}

std::string section(std::string_view title, const Model& model,
                    const std::vector<Finding>& findings) {
  std::string text = findings.empty() ? "" : fmt::format("\n{}\n", title);
  for (const Finding& finding : findings) text += fmt::format("  {}\n", finding.message(model));
  return text;
}

}  // namespace

std::map<std::string, std::vector<int32_t>> operatorVersions(const Model& model) {
  std::map<std::string, std::vector<int32_t>> versions;
  for (const Graph& graph : model.graphs) {
    for (const Node& node : graph.nodes) versions[operatorName(node)].push_back(node.version);
  }
  for (auto& [name, numbers] : versions) sortUnique(numbers);
  return versions;
}

ModelSummary summarizeModel(const ModelFacts& facts, int32_t graph) {
  const Model& model = facts.model();
  ModelSummary summary;
  summary.cost = facts.totalCost();
  int64_t operators = 0;
  std::map<std::string, std::vector<int32_t>> versions;
  for (const Graph& each : model.graphs) {
    for (const Node& node : each.nodes) versions[shownName(node)].push_back(node.version);
  }
  for (auto& [name, numbers] : versions) {
    const int64_t count = std::ssize(numbers);
    sortUnique(numbers);
    summary.operators.push_back(
        {printable(name), fmt::format("{} ({})", count, describeVersions(numbers))});
    operators += count;
  }
  summary.general = {{"format", model.format == Format::Circle ? "Circle" : "TFLite"},
                     {"quantization", quantizationScheme(facts).text},
                     {"subgraphs", std::to_string(model.graphs.size())},
                     {"operators", std::to_string(operators)},
                     {"parameters", formatCount(summary.cost.parameters)},
                     {"MACs", formatCount(summary.cost.macs)}};
  if (!model.description.empty())
    summary.general.insert(summary.general.begin() + 1,
                           {"description", printable(model.description)});
  for (const TensorId id : model.graphs[graph].inputs) {
    summary.inputs.push_back(
        summarizeTensor(facts, {graph, id}, fmt::format("input {}", summary.inputs.size())));
  }
  for (const TensorId id : model.graphs[graph].outputs) {
    summary.outputs.push_back(
        summarizeTensor(facts, {graph, id}, fmt::format("output {}", summary.outputs.size())));
  }
  for (const Signature& signature : model.signatures)
    summary.signatures.push_back(summarizeSignature(facts, signature));
  for (const Metadata& entry : model.metadata)
    summary.metadata.push_back({printable(entry.name), describeContent(entry.data)});
  for (const NamedBytes& file : model.packedFiles)
    summary.packedFiles.push_back({printable(file.name), formatBytes(file.content.size())});
  if (const auto& bundle = model.file.bundle) {
    for (const Bundle::Section& each : bundle->sections) {
      const bool isOpen = summary.sections.size() == model.file.section;
      summary.sections.push_back(
          {printable(each.name), fmt::format("{}, {}", isOpen ? "this model" : each.description,
                                             formatBytes(each.bytes.size()))});
    }
  }
  return summary;
}

std::string formatModelSummary(const ModelFacts& facts) {
  const ModelSummary summary = summarizeModel(facts);
  return section("Model", summary.general).substr(1) + section("Inputs", summary.inputs) +
         section("Outputs", summary.outputs) + section("Signatures", summary.signatures) +
         section("Metadata", summary.metadata) + section("Packed files", summary.packedFiles) +
         section("Bundle", summary.sections) + section("Operators", summary.operators) +
         section("Problems", facts.model(), facts.problems()) +
         section("Warnings", facts.model(), facts.warnings());
}

}  // namespace cs
