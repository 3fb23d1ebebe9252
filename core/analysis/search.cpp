#include "core/analysis/search.h"

#include <re2/re2.h>

#include <algorithm>
#include <unordered_map>

#include "core/base/cancel.h"
#include "core/base/text.h"

namespace cs {
namespace {

std::shared_ptr<const RE2> compile(const std::string& pattern, bool isLiteral) {
  RE2::Options options(RE2::Quiet);
  options.set_case_sensitive(false);
  options.set_literal(isLiteral);
  auto expression = std::make_shared<const RE2>(pattern, options);
  require(expression->ok(), "the regular expression is malformed: {}", expression->error());
  return expression;
}

/// "1x?x8" or "[1,-1,8]", with -1 for any size.
std::optional<Shape> parseShape(std::string text) {
  if (!RE2::FullMatch(text, R"(\[?(\d{1,18}|\?|-1)([x×,](\d{1,18}|\?|-1))*\]?)"))
    return std::nullopt;
  RE2::GlobalReplace(&text, R"(\?)", "-1");
  re2::StringPiece rest(text);
  Shape shape;
  for (int64_t size = 0; RE2::FindAndConsume(&rest, R"((-?\d+))", &size);) shape.push_back(size);
  return shape;
}

class Term {
 public:
  explicit Term(std::string text) {
    std::string field;
    if (std::string rest; RE2::FullMatch(text, "(op|name|type|shape):(.*)", &field, &rest))
      text = rest;
    if (text.size() > 2 && text.starts_with('/') && text.ends_with('/')) {
      name_ = compile(text.substr(1, text.size() - 2), false);
      return;
    }
    if (field.empty() && RE2::FullMatch(text, R"(#(\d{1,9}))", &index_)) return;
    const std::string lower = lowerCase(text);
    if (field.empty() || field == "name") name_ = compile(text, true);
    if (field.empty() || field == "op") operator_ = lower;
    if (field.empty() || field == "shape") shape_ = parseShape(lower);
    if (field.empty() && shape_ && shape_->size() == 1 && !text.starts_with('[')) shape_.reset();
    isWholeOperator_ = field == "op";
    for (const Enumerator& each : dtypeNames()) {
      const auto dtype = static_cast<DType>(each.value);
      if ((field.empty() || field == "type") && nameOf(dtype) == lower) dtype_ = dtype;
    }
  }

  bool matches(const ModelFacts& facts, TensorRef ref) const {
    if (!facts.graph(ref.graph).hasTensor(ref.tensor)) return false;
    const Tensor& tensor = facts.graph(ref.graph).tensors[ref.tensor];
    const Topology& topology = facts.topology(ref.graph);
    const auto isNamed = [&](std::string_view name) {
      return name_ && RE2::PartialMatch({name.data(), name.size()}, *name_);
    };
    const std::string_view port = topology.isInput(ref.tensor) || topology.isOutput(ref.tensor)
                                      ? portName(facts.model(), facts.graph(ref.graph), ref.tensor)
                                      : "";
    return dtype_ == tensor.type.dtype || isNamed(tensor.name) ||
           (!port.empty() && isNamed(port)) ||
           (shape_ && fitsShape(facts.shownType(ref).shape, *shape_));
  }

  bool matches(const ModelFacts& facts, NodeRef ref) {
    const Node& node = facts.node(ref);
    return index_ == ref.node || matchesType(node) ||
           std::ranges::any_of(node.outputs, [&](TensorId output) {
             return matches(facts, TensorRef{ref.graph, output});
           });
  }

  /// In a chain, TRANSPOSE means that operator, and not whatever is named after one.
  void preferOperator() {
    if (!operator_ || std::ranges::none_of(opcodeNames(), [&](const Enumerator& each) {
          return lowerCase(each.name) == *operator_;
        }))
      return;
    isWholeOperator_ = true;
    name_.reset();
  }

 private:
  bool matchesType(const Node& node) {
    if (!operator_) return false;
    const auto check = [&](const std::string& name) {
      const std::string type = lowerCase(name);
      if (!isWholeOperator_) return type.find(*operator_) != std::string::npos;
      return type == *operator_ || type == "custom:" + *operator_ ||
             type.starts_with(*operator_ + ":");
    };
    if (node.code == Op::Custom || node.code == Op::StablehloComposite)
      return check(operatorName(node)) || check(shownName(node));
    const auto [known, isNew] = knownTypes_.try_emplace(node.code);
    if (isNew) known->second = check(operatorName(node));
    return known->second;
  }

  std::shared_ptr<const RE2> name_;
  std::optional<std::string> operator_;
  bool isWholeOperator_ = false;
  std::optional<DType> dtype_;
  std::optional<Shape> shape_;
  NodeId index_ = kNoNode;
  std::unordered_map<Op, bool> knownTypes_;
};

using Terms = std::vector<Term>;

/// The links of a chain; most queries have one.
std::vector<Terms> parse(std::string_view query) {
  std::vector<Terms> chain(1);
  re2::StringPiece rest(query.data(), query.size());
  for (std::string word;
       RE2::FindAndConsume(&rest, R"((/[^ ].*?/(?: |$)|\[[^\]]*\]|>|[^\s>]+))", &word);) {
    if (word.ends_with(' ')) word.pop_back();
    if (word.starts_with('[')) std::erase(word, ' ');
    if (word == ">") {
      chain.emplace_back();
    } else {
      chain.back().emplace_back(word);
    }
  }
  if (chain.size() > 1) {
    for (Terms& terms : chain) std::ranges::for_each(terms, &Term::preferOperator);
  }
  std::erase_if(chain, [](const Terms& terms) { return terms.empty(); });
  return chain;
}

bool matchesAll(Terms& terms, const ModelFacts& facts, const auto& ref) {
  return std::ranges::all_of(terms, [&](Term& term) { return term.matches(facts, ref); });
}

void searchGraph(const ModelFacts& facts, int32_t index, std::vector<Terms>& chain,
                 std::vector<Found>& found, const std::stop_token& stop) {
  const Graph& graph = facts.graph(index);
  const Topology& topology = facts.topology(index);
  std::vector<bool> matched;
  for (Terms& terms : chain) {
    std::vector<bool> next(graph.nodes.size());
    const auto isMatched = [&](TensorId input) {
      return topology.producer(input) != kNoNode && matched[topology.producer(input)];
    };
    for (NodeId node = 0; node < std::ssize(graph.nodes); ++node) {
      throwIfCancelled(stop);
      next[node] = (matched.empty() || std::ranges::any_of(graph.nodes[node].inputs, isMatched)) &&
                   matchesAll(terms, facts, NodeRef{index, node});
    }
    matched = std::move(next);
  }
  for (NodeId node = 0; node < std::ssize(graph.nodes); ++node) {
    if (matched[node]) found.push_back({index, node});
  }
  for (TensorId tensor = 0; chain.size() == 1 && tensor < std::ssize(graph.tensors); ++tensor) {
    const bool isUsed = topology.isInput(tensor) || !topology.readers(tensor).empty();
    if (isUsed && topology.producer(tensor) == kNoNode &&
        matchesAll(chain[0], facts, TensorRef{index, tensor}))
      found.push_back({index, kNoNode, tensor});
  }
}

}  // namespace

std::vector<Found> search(const ModelFacts& facts, std::string_view query,
                          const std::stop_token& stop) {
  std::vector<Terms> chain = parse(query);
  std::vector<Found> found;
  for (int32_t graph = 0; !chain.empty() && graph < std::ssize(facts.model().graphs); ++graph)
    searchGraph(facts, graph, chain, found, stop);
  return found;
}

std::vector<NodeRef> operatorsShowing(const ModelFacts& facts, const std::vector<Found>& found) {
  std::vector<NodeRef> nodes;
  for (const auto [graph, node, tensor] : found) {
    if (node != kNoNode) nodes.push_back({graph, node});
    for (const NodeId reader : facts.topology(graph).readers(tensor))
      nodes.push_back({graph, reader});
  }
  return nodes;
}

}  // namespace cs
