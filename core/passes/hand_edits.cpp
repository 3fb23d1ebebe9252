#include "core/passes/hand_edits.h"

#include <algorithm>
#include <ranges>

#include "core/base/error.h"
#include "core/base/function_ref.h"
#include "core/base/text.h"
#include "core/passes/operations.h"
#include "core/passes/reencoding.h"
#include "core/passes/surgery.h"

namespace cs {
namespace {

PassResult editGraph(const Model& model, int32_t graph, FunctionRef<void(Surgery&)> edit) {
  Surgery surgery(model, graph);
  edit(surgery);
  return std::move(surgery).finish();
}

PassResult editTensor(const Model& model, TensorRef ref, FunctionRef<void(Tensor&)> change) {
  return editGraph(model, ref.graph, [&](Surgery& surgery) {
    Rewriter& rewriter = surgery.rewriter();
    Tensor tensor = rewriter.graph().tensors[ref.tensor];
    change(tensor);
    rewriter.declare(ref.tensor, std::move(tensor));
  });
}

/// A tensor's name, or numbers in brackets for a new constant, or nothing for an absent operand.
TensorId operandFrom(Surgery& surgery, const std::string& text) {
  if (text.empty()) return kNoTensor;
  const Graph& graph = surgery.graph().graph();
  for (TensorId id = 0; graph.hasTensor(id); ++id) {
    if (tensorLabel(graph, id) == text) return id;
  }
  const size_t first = text.find_first_not_of("[ ");
  require(first != std::string::npos && text.find_first_of("+-.0123456789") == first,
          "no tensor is called '{}'", text);
  const bool isList = text.starts_with('[');
  const bool isReal = text.find_first_of(".e") != std::string::npos;
  const std::vector<float> reals = parseReals(text);
  const Value list =
      isReal ? Value::of<float>({std::ssize(reals)}, reals) : int32List(parseIntegers(text));
  require(isList || list.count() == 1, "several numbers go in brackets, not '{}'", text);
  return surgery.constant(isList ? list : list.reshaped({}), {});
}

RewriterNode operatorFrom(Surgery& surgery, const OperatorText& text, std::vector<TensorId> first) {
  RewriterNode node{operatorNamed(text.opcode)};
  node.inputs = std::move(first);
  for (const std::string& operand : text.operands)
    node.inputs.push_back(operandFrom(surgery, operand));
  setOptionTexts(node, text.options);
  return node;
}

bool dependsOnInputs(const Rewriter& graph, TensorId start) {
  std::unordered_set<TensorId> seen{start};
  for (std::vector<TensorId> pending{start}; !pending.empty();) {
    const TensorId id = pending.back();
    pending.pop_back();
    const RewriterNode* source = graph.producer(id);
    if (!source && !graph.isConstant(id)) return true;
    for (size_t i = 0; source && i < source->inputs.size(); ++i) {
      const TensorId input = source->inputs[i];
      if (input != kNoTensor && seen.insert(input).second) pending.push_back(input);
    }
  }
  return false;
}

}  // namespace

PassResult renameTensor(const Model& model, TensorRef tensor, const std::string& name) {
  require(!name.empty(), "the name is empty");
  require(std::ranges::count(model.graphs[tensor.graph].tensors, name, &Tensor::name) == 0,
          "a tensor is called '{}' already", name);
  return editTensor(model, tensor, [&](Tensor& renamed) { renamed.name = name; });
}

PassResult setOptions(const Model& model, NodeRef node, const OptionTexts& texts) {
  return editGraph(model, node.graph, [&](Surgery& surgery) {
    RewriterNode changed = surgery.node(node.node);
    setOptionTexts(changed, texts);
    surgery.replace(node.node, std::move(changed));
  });
}

PassResult setQuantization(const Model& model, TensorRef tensor, const std::string& scales,
                           const std::string& zeroPoints) {
  return editGraph(model, tensor.graph, [&](Surgery& surgery) {
    Rewriter& rewriter = surgery.rewriter();
    const Graph& graph = model.graphs[tensor.graph];
    TensorType type = graph.tensors[tensor.tensor].type;
    require(isInteger(type.dtype), "a {} tensor has no quantization", nameOf(type.dtype));
    Quantization quantization = type.quantization ? *type.quantization : Quantization();
    require(quantization.details.index() == 0, "its quantization is not by scales and zero points");
    quantization.scales = parseReals(scales);
    quantization.zeroPoints = parseIntegers(zeroPoints);
    type.quantization = checkedQuantization(std::move(quantization), type.dtype);
    requireSaneType(type);
    reencode(rewriter, graph, tensor.tensor, type.quantization);
  });
}

PassResult setInputShape(const Model& model, TensorRef input, const std::string& shape) {
  requireEntryGraph(model, input.graph);
  require(std::ranges::count(model.graphs[input.graph].inputs, input.tensor) > 0,
          "the tensor is not an input");
  return editTensor(model, input, [&](Tensor& edited) {
    edited.type.shape = parseIntegers(shape);
    edited.signature.clear();
    edited.data = nullptr;
    edited.hasRank = true;
    requireSaneType(edited.type);
  });
}

PassResult markAsOutput(const Model& model, TensorRef tensor) {
  return editGraph(model, tensor.graph, [&](Surgery& surgery) {
    const Rewriter& graph = surgery.graph();
    require(!graph.isOutput(tensor.tensor), "it is an output already");
    require(graph.producer(tensor.tensor) != nullptr, "no operator computes it");
    std::vector<TensorId> outputs = graph.graph().outputs;
    outputs.push_back(tensor.tensor);
    surgery.setOutputs(std::move(outputs));
  });
}

PassResult bypass(const Model& model, NodeRef node) {
  return editGraph(model, node.graph, [&](Surgery& surgery) {
    Rewriter& rewriter = surgery.rewriter();
    const RewriterNode& skipped = *rewriter.node(node.node);
    const auto operand = std::ranges::find_if(
        skipped.inputs, [&](TensorId id) { return id != kNoTensor && !rewriter.isConstant(id); });
    require(skipped.outputs.size() == 1 && skipped.output() != kNoTensor &&
                operand != skipped.inputs.end(),
            "only an operator with one result and a computed operand can be bypassed");
    const TensorId from = *operand;
    const TensorId to = skipped.output();
    require(rewriter.type(from).dtype == rewriter.type(to).dtype,
            "its readers expect {}, but its operand is {}", nameOf(rewriter.type(to).dtype),
            nameOf(rewriter.type(from).dtype));
    rewriter.remove(node.node);
    if (rewriter.isOutput(to) && rewriter.producer(from) && !rewriter.isPinned(from)) {
      Tensor output = rewriter.graph().tensors[from];
      output.name = rewriter.graph().tensors[to].name;
      rewriter.redirectProducer(from, to);
      rewriter.declare(to, std::move(output));
      rewriter.merge(from, to);
    } else {
      if (rewriter.isOutput(to))
        surgery.note(fmt::format("the output '{}' is now '{}'", tensorLabel(rewriter.graph(), to),
                                 tensorLabel(rewriter.graph(), from)));
      rewriter.merge(to, from);
    }
    for (const TensorId id : skipped.inputs) rewriter.removeIfUnused(id);
  });
}

PassResult insertAfter(const Model& model, TensorRef tensor, const OperatorText& text) {
  return editGraph(model, tensor.graph, [&](Surgery& surgery) {
    RewriterNode node = operatorFrom(surgery, text, {tensor.tensor});
    const Tensor result = usualResult(surgery.graph(), node);
    surgery.forward(tensor.tensor, surgery.add(std::move(node), {result})[0]);
  });
}

PassResult replaceOperator(const Model& model, NodeRef node, const OperatorText& text) {
  return editGraph(model, node.graph, [&](Surgery& surgery) {
    const Node& old = surgery.node(node.node);
    surgery.replace(
        node.node,
        operatorFrom(surgery, text, text.operands.empty() ? old.inputs : std::vector<TensorId>()));
  });
}

PassResult rewire(const Model& model, NodeRef node, const std::map<size_t, std::string>& operands) {
  return editGraph(model, node.graph, [&](Surgery& surgery) {
    RewriterNode changed = surgery.node(node.node);
    for (const auto& [index, text] : operands)
      changed = withInput(std::move(changed), index, operandFrom(surgery, text));
    surgery.replace(node.node, std::move(changed));
  });
}

PassResult deleteOperators(const Model& model, int32_t graph, const std::vector<NodeId>& nodes) {
  return editGraph(model, graph, [&](Surgery& surgery) {
    const Rewriter& rewriter = surgery.graph();
    std::vector<bool> isGone(rewriter.nodeCount());
    for (const NodeId id : nodes) isGone[id] = true;
    const auto isLost = [&](TensorId id) {
      return rewriter.producer(id) && isGone[rewriter.producer(id)->id];
    };
    std::vector<NodeId> order = rewriter.order();
    for (const NodeId id : order)
      isGone[id] = isGone[id] || std::ranges::any_of(rewriter.node(id)->inputs, isLost);

    std::vector<TensorId> outputs = rewriter.graph().outputs;
    const bool losesOutput = std::erase_if(outputs, isLost) > 0;
    for (const NodeId id : nodes) {
      for (const TensorId input : rewriter.node(id)->inputs) {
        const bool isLooseEnd = rewriter.producer(input) && !isLost(input) &&
                                dependsOnInputs(rewriter, input) &&
                                std::ranges::count(outputs, input) == 0;
        if (losesOutput && isLooseEnd) outputs.push_back(input);
      }
    }
    require(!losesOutput || !outputs.empty(), "no output would be left");
    if (losesOutput) surgery.setOutputs(std::move(outputs));
    for (const NodeId id : order | std::views::reverse) {
      if (isGone[id] && rewriter.node(id)) surgery.remove(id);
    }
    if (const int64_t more = std::ranges::count(isGone, true) - std::ssize(nodes); more > 0)
      surgery.note(fmt::format("{} after it went too", plural(more, "operator")));
  });
}

}  // namespace cs
