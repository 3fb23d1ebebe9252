#include "core/passes/pattern_writer.h"

#include <algorithm>
#include <cctype>
#include <cmath>

#include "core/base/text.h"
#include "core/ir/convert.h"
#include "core/ir/topology.h"
#include "core/ops/registry.h"
#include "core/passes/match.h"

namespace cs {
namespace {

/// Together they stay within what a pattern may hold.
constexpr size_t kMostOperators = 64;
constexpr size_t kMostOperands = 12;

/// A custom code can hold anything, and must stay a word in the pattern and in Python.
std::string opcodeText(const Node& node) {
  const std::string name = operatorName(node);
  const auto isPlain = [](unsigned char c) {
    return std::isalnum(c) || c == '_' || c == '.' || c == ':' || c == '-';
  };
  return std::ranges::all_of(name, isPlain) && !name.starts_with("UNKNOWN") ? name : "ANY";
}

class Writer {
 public:
  /// `writerOf` gives null for a tensor that is to be a leaf.
  Writer(const Rewriter& graph, FunctionRef<const Node*(TensorId)> writerOf)
      : graph_(graph), writerOf_(writerOf) {}

  void name(TensorId id, std::string_view name) {
    names_.emplace(id, name);
    taken_.emplace(name);
  }

  std::string write(TensorId root) {
    countUses(root);
    return term(root, "x");
  }

  /// In the order of the text.
  const std::vector<TensorId>& leaves() const { return leaves_; }
  const std::string& nameOf(TensorId id) const { return names_.at(id); }

 private:
  void countUses(TensorId id) {
    if (id == kNoTensor || ++uses_[id] > 1) return;
    if (const Node* node = writerOf_(id)) {
      for (const TensorId input : node->inputs) countUses(input);
    }
  }

  const std::string& nameFor(TensorId id, std::string stem) {
    std::erase_if(stem, [](unsigned char c) { return !std::isalpha(c) && c != '_'; });
    for (int number = 1; !names_.contains(id); ++number) {
      const std::string candidate = number == 1 ? stem : fmt::format("{}{}", stem, number);
      if (!taken_.contains(candidate)) name(id, candidate);
    }
    return names_.at(id);
  }

  std::string leaf(TensorId id, const std::string& role) {
    const bool isConstant = graph_.isConstant(id);
    if (isConstant && graph_.type(id).count() == 1 && graph_.type(id).dtype == DType::Float32) {
      const double number = numberAt(graph_.value(id), 0);
      std::string text = fmt::format("{:.6g}", number);
      std::erase(text, '+');
      if (std::isfinite(number)) return text;
    }
    if (std::ranges::count(leaves_, id) == 0) leaves_.push_back(id);
    return isConstant ? '#' + nameFor(id, role) : nameFor(id, "x");
  }

  std::string marksOf(const Node& node) const {
    const Activation activation = activationOf(node);
    const bool isPlain = isPure(graph_.graph(), node) && !graph_.type(node.output()).isQuantized();
    if (isPlain && activation == Activation::None) return "";
    return isPlain && clampingOperator(activation) ? "+" : "*";
  }

  std::string term(TensorId id, const std::string& role) {
    const Node* node = writerOf_(id);
    if (!node) return leaf(id, role);
    if (!written_.insert(id).second) return nameFor(id, "t");
    std::vector<std::string> operands;
    const OpEntry& entry = operatorOf(*node);
    for (size_t i = 0; node->input(i) != kNoTensor && i < kMostOperands; ++i) {
      const bool isData = entry.kindOf(i) == OperandKind::Data;
      operands.push_back(term(node->inputs[i], isData ? "c" : entry.inputRole(i)));
    }
    return fmt::format("{}{}{}{}", uses_[id] > 1 ? nameFor(id, "t") + '=' : "", opcodeText(*node),
                       marksOf(*node), operands.empty() ? "" : '(' + join(operands) + ')');
  }

  const Rewriter& graph_;
  FunctionRef<const Node*(TensorId)> writerOf_;
  std::map<TensorId, int> uses_;
  std::map<TensorId, std::string> names_;
  std::set<std::string, std::less<>> taken_;
  std::set<TensorId> written_;
  std::vector<TensorId> leaves_;
};

/// The one operator whose result none of the others reads.
const Node& lastOf(const Rewriter& graph, const std::set<NodeId>& nodes) {
  std::set<NodeId> ends = nodes;
  for (const NodeId id : nodes) {
    for (const TensorId input : graph.node(id)->inputs) {
      if (const RewriterNode* source = graph.producer(input)) ends.erase(source->id);
    }
  }
  require(ends.size() == 1, "a pattern ends in one operator, but the selection has {}",
          plural(std::ssize(ends), "end"));
  const Node& last = *graph.node(*ends.begin());
  require(last.output() != kNoTensor, "a pattern ends in an operator with a result");
  return last;
}

std::string unusedName(const Node& last, std::string_view source) {
  std::string stem = "rewrite_" + lowerCase(opcodeText(last));
  std::ranges::replace_if(stem, [](unsigned char c) { return !std::isalnum(c); }, '_');
  std::string name = stem;
  for (int number = 2; source.find(name + '(') != std::string_view::npos; ++number)
    name = fmt::format("{}_{}", stem, number);
  return name;
}

}  // namespace

std::string sketchOf(const Match& match) {
  const auto writerOf = [&](TensorId id) -> const Node* { return match.draftedWriter(id); };
  Writer writer(match.graph(), writerOf);
  for (const auto& [name, id] : match.bindings()) writer.name(id, name);
  TensorId result = match.result();
  for (const auto& [old, value] : match.forwards()) result = old == result ? value : result;
  const bool keepsRoot = result == match.result() && !match.draftedWriter(result);
  if (match.added().size() > kMostOperators) return {};
  return writer.write(keepsRoot && !match.added().empty() ? match.added().back().output() : result);
}

std::string ruleStubFor(const Model& model, int32_t index, const std::vector<NodeId>& nodes,
                        std::string_view earlierSource) {
  require(!nodes.empty() && nodes.size() <= kMostOperators, "select from 1 to {} operators",
          kMostOperators);
  Model scratch = model;
  const Rewriter graph(scratch, index);
  const std::set<NodeId> chosen(nodes.begin(), nodes.end());
  const auto writerOf = [&](TensorId id) -> const Node* {
    const RewriterNode* source = graph.producer(id);
    return source && chosen.contains(source->id) ? source : nullptr;
  };
  const Node& last = lastOf(graph, chosen);
  Writer writer(graph, writerOf);
  std::string stub =
      fmt::format("@cs.rule(\"{}\")\ndef {}(m):\n    \"\"\"Say here what it does.\"\"\"\n",
                  writer.write(last.output()), unusedName(last, earlierSource));
  for (const TensorId id : writer.leaves())
    stub +=
        fmt::format("    {0} = m[\"{0}\"]  # {1}\n", writer.nameOf(id), formatType(graph.type(id)));
  return stub +
         fmt::format(
             "    # Return what takes the place of the {} result, such as m.add(\"RELU\", x).\n"
             "    m.decline(\"it is not written yet\")\n",
             formatType(graph.type(last.output())));
}

}  // namespace cs
