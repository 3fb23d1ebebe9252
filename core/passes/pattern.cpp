#include "core/passes/pattern.h"

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/ir/convert.h"
#include "core/ops/registry.h"
#include "core/passes/operations.h"

namespace cs {
namespace {

/// Exporters round constants such as 1/√2 to four or five digits.
constexpr double kNumberTolerance = 2e-5;

bool isNumber(const Rewriter& graph, TensorId tensor, double number) {
  return graph.isConstant(tensor) && graph.type(tensor).count() == 1 &&
         (isFloat(graph.type(tensor).dtype) || isInteger(graph.type(tensor).dtype)) &&
         std::abs(realAt(graph.value(tensor), 0) - number) <= kNumberTolerance * std::abs(number);
}

bool requantizes(const Rewriter& graph, const Node& node) {
  const OpEntry& entry = operatorOf(node);
  for (size_t i = 0; i < node.inputs.size() && entry.has(Trait::MovesData); ++i) {
    if (node.inputs[i] == kNoTensor || entry.kindOf(i) == OperandKind::Index) continue;
    const TensorType& type = graph.type(node.inputs[i]);
    if (type.isQuantized() &&
        (type.isPerChannel() || !sameEncoding(type, graph.type(node.output()))))
      return true;
  }
  return false;
}

std::string describe(const Term& term) {
  if (term.kind == Term::Kind::Tensor) return fmt::format("the same tensor {} again", term.name);
  if (term.kind == Term::Kind::Constant) return "a constant";
  if (term.kind == Term::Kind::Number) return fmt::format("the constant {}", term.text);
  std::string names;
  for (const auto& [code, customCode] : term.operators)
    names += (names.empty() ? "" : " or ") + operatorName(code, customCode);
  return names.empty() ? "an operator" : names;
}

}  // namespace

bool canEndIn(const Term& pattern, Op code, std::string_view customCode) {
  if (pattern.kind == Term::Kind::Choice) {
    return std::ranges::any_of(pattern.parts,
                               [&](const Term& part) { return canEndIn(part, code, customCode); });
  }
  const std::pair key(code, code == Op::Custom ? customCode : std::string_view());
  return pattern.operators.empty() || std::ranges::count(pattern.operators, key) > 0;
}

bool Matcher::search(const Term& pattern, FunctionRef<bool(const Bindings&)> accept) {
  return match(pattern, root_.output(), &root_, [&] { return accept(bindings_); });
}

bool Matcher::match(const Term& term, TensorId tensor, const RewriterNode* node, Next next) {
  const auto proceed = [&] { return bind(term, tensor, next); };
  bool holds = tensor != kNoTensor;
  switch (term.kind) {
    case Term::Kind::Operator: return matchOperator(term, tensor, node, proceed);
    case Term::Kind::Choice:
      return std::ranges::any_of(
          term.parts, [&](const Term& part) { return match(part, tensor, node, proceed); });
    case Term::Kind::Constant: holds = graph_.isConstant(tensor); break;
    case Term::Kind::Number: holds = isNumber(graph_, tensor, term.number); break;
    case Term::Kind::Tensor: break;
  }
  return holds ? proceed() : reject(Fault::Differs, term, tensor, node);
}

bool Matcher::matchOperator(const Term& term, TensorId tensor, const RewriterNode* node,
                            Next next) {
  if (!node || !canEndIn(term, node->code, node->customCode))
    return reject(Fault::Differs, term, tensor, node);
  if (!graph_.problem(node->id).empty() || std::ranges::count(node->outputs, kNoTensor) > 0)
    return reject(Fault::Invalid, term, tensor, node);
  if (!term.isUnchecked) {
    const Activation activation = activationOf(*node);
    if (!isPure(graph_.graph(), *node)) return reject(Fault::HasState, term, tensor, node);
    if (activation != Activation::None && !(term.mayClamp && clampingOperator(activation)))
      return reject(Fault::Activation, term, tensor, node);
    if (requantizes(graph_, *node)) return reject(Fault::Requantizes, term, tensor, node);
  }
  if (term.hasOneReader && graph_.uses(tensor) > 1)
    return reject(Fault::Shared, term, tensor, node);

  ++progress_;
  const bool maySwap = operatorOf(*node).has(Trait::Commutes) && node->input(0) != node->input(1);
  const bool matches =
      matchOperands(term, *node, 0, false, next) ||
      (maySwap && !term.parts.empty() && matchOperands(term, *node, 0, true, next));
  --progress_;
  return matches;
}

bool Matcher::matchOperands(const Term& term, const RewriterNode& node, size_t index,
                            bool isSwapped, Next next) {
  if (index == term.parts.size()) return next();
  const Term& part = term.parts[index];
  if (part.name == "...") {
    for (const TensorId id : std::span(node.inputs).subspan(std::min(index, node.inputs.size()))) {
      if (id != kNoTensor && !graph_.isConstant(id))
        return reject(Fault::Differs, part, id, graph_.producer(id));
    }
    return next();
  }
  const TensorId operand = node.input(isSwapped ? 1 - index : index);
  return match(part, operand, graph_.producer(operand), [&] {
    ++progress_;
    const bool matches = matchOperands(term, node, index + 1, isSwapped, next);
    --progress_;
    return matches;
  });
}

bool Matcher::bind(const Term& term, TensorId tensor, Next next) {
  if (term.name.empty()) return next();
  const auto bound = std::ranges::find(bindings_, term.name, &Bindings::value_type::first);
  if (bound != bindings_.end())
    return bound->second == tensor ? next()
                                   : reject(Fault::Differs, term, tensor, graph_.producer(tensor));
  bindings_.emplace_back(term.name, tensor);
  const bool matches = next();
  bindings_.pop_back();
  return matches;
}

bool Matcher::reject(Fault fault, const Term& term, TensorId tensor, const RewriterNode* node) {
  // To have found the right operator is further than to have found another.
  const int score = 2 * progress_ + (fault != Fault::Differs);
  if (score > best_.score) best_ = {score, fault, &term, tensor, node};
  return false;
}

std::string Matcher::mismatch() const {
  const RewriterNode* node = best_.node;
  std::string found = best_.tensor == kNoTensor
                          ? "nothing"
                          : fmt::format("'{}'", tensorLabel(graph_.graph(), best_.tensor));
  if (node) found = node == &root_ ? "it" : fmt::format("{} {}", operatorName(*node), found);
  switch (best_.fault) {
    case Fault::Invalid: return fmt::format("{} is invalid: {}", found, graph_.problem(node->id));
    case Fault::HasState: return found + " has state, reads a variable or has no kernel";
    case Fault::Activation: return found + " has a fused activation in the way";
    case Fault::Requantizes: return found + " changes the quantization, or has one per channel";
    case Fault::Shared: return fmt::format("the result of {} is used elsewhere too", found);
    case Fault::Differs: break;
  }
  if (node == &root_)
    return fmt::format("the pass looks at {}, not {}", describe(*best_.term), operatorName(root_));
  return fmt::format("it needs {} where there is {}", describe(*best_.term), found);
}

}  // namespace cs
