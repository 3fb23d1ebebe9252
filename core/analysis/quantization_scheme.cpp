#include "core/analysis/quantization_scheme.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/targets/operator_use.h"

namespace cs {
namespace {

using namespace types;

/// Of an operator's operands, the later ones decide.
enum class Scheme : uint8_t {
  None,
  Float,
  Float16,
  WeightOnly,
  DynamicRange,
  Int8,
  Uint8,
  Int16,
  Int16x8
};

constexpr struct {
  std::string_view name;
  std::string_view words;
} kNames[] = {{"none", "none"},
              {"float", "float"},
              {"float16", "float16 weights"},
              {"weight_only", "integer weights, dequantized"},
              {"dynamic_range", "dynamic range (hybrid)"},
              {"int8", "int8"},
              {"uint8", "uint8"},
              {"int16", "int16"},
              {"16x8", "16x8"}};

const auto& namesOf(Scheme scheme) { return kNames[static_cast<size_t>(scheme)]; }

bool holdsIntegerWeights(const Tensor& tensor) {
  return tensor.type.quantization
             ? isInteger(tensor.type.dtype) && elementSize(tensor.type.dtype) == 1
             : tensor.type.dtype != memoryType(tensor.type.dtype);
}

Scheme schemeOfFloatOperand(const OperatorUse& use, TensorId id) {
  const Surroundings& around = use.around;
  if (around.isDecodedFloat16(id)) return Scheme::Float16;
  if (around.isConstant(id)) {
    if (use.tensor(id).type.dtype == DType::Float16) return Scheme::Float16;
    return holdsIntegerWeights(use.tensor(id)) ? Scheme::DynamicRange : Scheme::Float;
  }
  const Node* source = around.producer(id);
  const bool isDecoded = source && source->code == Op::Dequantize &&
                         around.graph().hasTensor(source->input(0)) &&
                         around.isConstant(source->input(0));
  return isDecoded ? Scheme::WeightOnly : Scheme::Float;
}

Scheme schemeOf(const OperatorUse& use) {
  if (use.outputIs(0, kQ8)) return Scheme::Int8;
  if (use.outputIs(0, kQU8)) return Scheme::Uint8;
  if (use.outputIs(0, kQ16)) return use.inputIs(1, kQ8 | kQ4) ? Scheme::Int16x8 : Scheme::Int16;
  if (use.outputIs(0, kF16)) return Scheme::Float16;
  if (!use.outputIs(0, kF32 | kF64 | kBf16)) return Scheme::None;
  Scheme scheme = Scheme::Float;
  for (const TensorId id : use.node.inputs) {
    if (id != kNoTensor) scheme = std::max(scheme, schemeOfFloatOperand(use, id));
  }
  return scheme;
}

using Counts = std::map<Scheme, int64_t>;

/// Operators without weights look the same in several schemes.
void absorb(Counts& counts, Scheme plain, Scheme into) {
  if (counts.contains(into) && counts.contains(plain))
    counts[into] += counts.extract(plain).mapped();
}

std::vector<Scheme> schemeOfEach(const ModelFacts& facts, int32_t index) {
  const Graph& graph = facts.graph(index);
  const StoredSurroundings around(graph, facts.topology(index), facts.types(index));
  std::vector<Scheme> schemes(graph.nodes.size(), Scheme::None);
  for (NodeId id = 0; id < std::ssize(graph.nodes); ++id) {
    if (facts.types(index).facts(id).problem.empty())
      schemes[id] = schemeOf({graph.nodes[id], around});
  }
  return schemes;
}

Counts countOperators(const ModelFacts& facts) {
  Counts computing;
  Counts others;
  for (int32_t index = 0; index < std::ssize(facts.model().graphs); ++index) {
    const Graph& graph = facts.graph(index);
    const std::vector<Scheme> schemes = schemeOfEach(facts, index);
    for (NodeId id = 0; id < std::ssize(graph.nodes); ++id) {
      const Scheme scheme = schemes[id];
      const OpEntry& entry = operatorOf(graph.nodes[id]);
      const bool computes = entry.category <= Category::Reduction;
      const bool isLookup = scheme == Scheme::DynamicRange && entry.category == Category::Indexing;
      if (scheme != Scheme::None) ++(computes || isLookup ? computing : others)[scheme];
    }
  }
  Counts& counts = computing.empty() ? others : computing;
  absorb(counts, Scheme::Int16, Scheme::Int16x8);
  return counts;
}

}  // namespace

std::vector<std::string> operatorSchemes() {
  std::vector<std::string> names;
  for (const auto& each : std::span(kNames).subspan(1)) names.emplace_back(each.words);
  return names;
}

std::vector<std::optional<size_t>> schemesIn(const ModelFacts& facts, int32_t graph) {
  std::vector<std::optional<size_t>> indices;
  for (const Scheme scheme : schemeOfEach(facts, graph))
    indices.push_back(scheme == Scheme::None ? std::nullopt
                                             : std::optional(static_cast<size_t>(scheme) - 1));
  return indices;
}

QuantizationScheme quantizationScheme(const ModelFacts& facts) {
  Counts counts = countOperators(facts);
  QuantizationScheme result;
  std::vector<std::string> parts;
  for (const auto& [scheme, count] : counts) {
    result.operators[namesOf(scheme).name] = count;
    parts.push_back(fmt::format("{} {}", count, namesOf(scheme).words));
  }
  for (const Scheme into : {Scheme::DynamicRange, Scheme::WeightOnly, Scheme::Float16})
    absorb(counts, Scheme::Float, into);
  if (counts.size() > 1) {
    result.name = "mixed";
    result.text = "mixed; operators: " + join(parts);
  } else {
    const auto& names = namesOf(counts.empty() ? Scheme::None : counts.begin()->first);
    result.name = names.name;
    result.text = names.words;
  }
  return result;
}

}  // namespace cs
