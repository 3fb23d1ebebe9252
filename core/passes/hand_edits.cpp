#include "core/passes/hand_edits.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "core/base/error.h"
#include "core/base/function_ref.h"
#include "core/base/text.h"
#include "core/passes/reencoding.h"

namespace cs {
namespace {

PassResult editGraph(const Model& model, int32_t graph,
                     FunctionRef<void(Rewriter&, PassResult&)> edit) {
  PassResult result{.model = model, .rewrites = 1, .logs = unchangedLogs(model)};
  Rewriter rewriter(result.model, graph);
  edit(rewriter, result);
  rewriter.inferAgain();
  result.logs[graph] = std::move(rewriter).commit();
  refreshMetadata(model, result);
  return result;
}

PassResult editTensor(const Model& model, TensorRef ref, FunctionRef<void(Tensor&)> change) {
  return editGraph(model, ref.graph, [&](Rewriter& rewriter, PassResult&) {
    Tensor tensor = rewriter.graph().tensors[ref.tensor];
    change(tensor);
    rewriter.declare(ref.tensor, std::move(tensor));
  });
}

/// With commas or spaces between them, and in brackets or not.
template <class T>
std::vector<T> parseList(std::string_view text) {
  constexpr std::string_view kSeparators = "[], ";
  std::vector<T> numbers;
  for (size_t at = 0; (at = text.find_first_not_of(kSeparators, at)) != std::string_view::npos;) {
    const std::string_view word = text.substr(at, text.find_first_of(kSeparators, at) - at);
    const auto [end, error] = std::from_chars(word.begin(), word.end(), numbers.emplace_back());
    require(error == std::errc() && end == word.end(), "'{}' is not a {}", word,
            std::is_integral_v<T> ? "whole number" : "number");
    at += word.size();
  }
  return numbers;
}

template <class T>
T parseOne(std::string_view text) {
  const std::vector<T> numbers = parseList<T>(text);
  require(numbers.size() == 1, "it takes one number, not '{}'", text);
  return numbers[0];
}

int64_t checked(Storage storage, int64_t number) {
  const DType dtype = storage == Storage::Int8     ? DType::Int8
                      : storage == Storage::Int32  ? DType::Int32
                      : storage == Storage::Uint32 ? DType::Uint32
                      : storage == Storage::Int64  ? DType::Int64
                                                   : DType::Uint8;
  require(number >= rangeOf(dtype).lowest && number <= rangeOf(dtype).highest, "{} does not fit {}",
          number, nameOf(dtype));
  return number;
}

OptionValue parseOption(const OptionField& field, const OptionValue& present,
                        const std::string& text) {
  if (field.storage == Storage::Text) return text;
  require(!std::holds_alternative<std::string>(present), "bytes cannot be typed in");
  if (field.storage == Storage::Float)
    return field.isList ? OptionValue(parseList<float>(text)) : parseOne<float>(text);
  if (field.isList) {
    Ints numbers = parseList<int64_t>(text);
    for (const int64_t number : numbers) checked(field.storage, number);
    return numbers;
  }
  if (field.storage == Storage::Bool) {
    require(text == "true" || text == "false", "it is true or false, not '{}'", text);
    return int64_t{text == "true"};
  }
  if (field.enumerators.empty()) return checked(field.storage, parseOne<int64_t>(text));
  const auto found = std::ranges::find(field.enumerators, text, &Enumerator::name);
  require(found != field.enumerators.end(), "it has no value '{}'", text);
  return found->value;
}

void requireEntryGraph(const Model& model, int32_t graph) {
  require(graph == 0 || std::ranges::count(model.signatures, graph, &Signature::graph) > 0,
          "the inputs and outputs of {} must stay as its caller expects them",
          graphLabel(model, graph));
}

}  // namespace

PassResult renameTensor(const Model& model, TensorRef tensor, const std::string& name) {
  require(!name.empty(), "the name is empty");
  require(std::ranges::count(model.graphs[tensor.graph].tensors, name, &Tensor::name) == 0,
          "a tensor is called '{}' already", name);
  return editTensor(model, tensor, [&](Tensor& renamed) { renamed.name = name; });
}

PassResult setOptions(const Model& model, NodeRef node,
                      const std::map<std::string, std::string>& texts) {
  return editGraph(model, node.graph, [&](Rewriter& rewriter, PassResult&) {
    RewriterNode changed = *rewriter.node(node.node);
    const std::span<const OptionField> fields = changed.options.fields();
    for (const auto& entry : texts) {
      const auto field = std::ranges::find(fields, entry.first, &OptionField::name);
      require(field != fields.end(), "{} has no option {}", operatorName(changed), entry.first);
      if (entry.second == changed.options.text(field - fields.begin())) continue;
      OptionValue& value = changed.options[field - fields.begin()];
      value = withContext(entry.first, [&] { return parseOption(*field, value, entry.second); });
    }
    for (const SubgraphCall& call : subgraphsOf(changed))
      require(model.hasGraph(call.graph), "there is no subgraph {}", call.graph);
    rewriter.remove(node.node);
    rewriter.origins(rewriter.insert(std::move(changed), node.node)) =
        std::move(rewriter.origins(node.node));
  });
}

PassResult setQuantization(const Model& model, TensorRef tensor, const std::string& scales,
                           const std::string& zeroPoints) {
  return editGraph(model, tensor.graph, [&](Rewriter& rewriter, PassResult&) {
    const Graph& graph = model.graphs[tensor.graph];
    TensorType type = graph.tensors[tensor.tensor].type;
    require(isInteger(type.dtype), "a {} tensor has no quantization", nameOf(type.dtype));
    Quantization quantization = type.quantization ? *type.quantization : Quantization();
    require(quantization.details.index() == 0, "its quantization is not by scales and zero points");
    quantization.scales = parseList<float>(scales);
    quantization.zeroPoints = parseList<int64_t>(zeroPoints);
    if (quantization.zeroPoints.size() == 1)
      quantization.zeroPoints.assign(quantization.scales.size(),
                                     int64_t{quantization.zeroPoints[0]});
    require(!quantization.scales.empty() &&
                quantization.scales.size() == quantization.zeroPoints.size(),
            "there are {} for {}", plural(std::ssize(quantization.zeroPoints), "zero point"),
            plural(std::ssize(quantization.scales), "scale"));
    for (const float scale : quantization.scales)
      require(scale > 0 && std::isfinite(scale), "the scale {} is not a positive number", scale);
    for (const int64_t zero : quantization.zeroPoints)
      require(zero >= rangeOf(type.dtype).lowest && zero <= rangeOf(type.dtype).highest,
              "the zero point {} does not fit {}", zero, nameOf(type.dtype));
    type.quantization = std::make_shared<Quantization>(std::move(quantization));
    requireSaneType(type);
    reencode(rewriter, graph, tensor.tensor, type.quantization);
  });
}

std::vector<float> parseReals(std::string_view text) { return parseList<float>(text); }

PassResult setInputShape(const Model& model, TensorRef input, const std::string& shape) {
  requireEntryGraph(model, input.graph);
  require(std::ranges::count(model.graphs[input.graph].inputs, input.tensor) > 0,
          "the tensor is not an input");
  return editTensor(model, input, [&](Tensor& edited) {
    edited.type.shape = parseList<int64_t>(shape);
    edited.signature.clear();
    edited.data = nullptr;
    edited.hasRank = true;
    requireSaneType(edited.type);
  });
}

PassResult markAsOutput(const Model& model, TensorRef tensor) {
  requireEntryGraph(model, tensor.graph);
  return editGraph(model, tensor.graph, [&](Rewriter& rewriter, PassResult&) {
    require(!rewriter.isOutput(tensor.tensor), "it is an output already");
    require(rewriter.producer(tensor.tensor) != nullptr, "no operator computes it");
    std::vector<TensorId> outputs = rewriter.graph().outputs;
    outputs.push_back(tensor.tensor);
    rewriter.setOutputs(std::move(outputs));
  });
}

PassResult bypass(const Model& model, NodeRef node) {
  return editGraph(model, node.graph, [&](Rewriter& rewriter, PassResult& result) {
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
        result.notices.push_back(fmt::format("the output '{}' is now '{}'",
                                             tensorLabel(rewriter.graph(), to),
                                             tensorLabel(rewriter.graph(), from)));
      rewriter.merge(to, from);
    }
    for (const TensorId id : skipped.inputs) rewriter.removeIfUnused(id);
  });
}

}  // namespace cs
