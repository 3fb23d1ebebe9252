#include "core/passes/surgery.h"

#include <algorithm>
#include <set>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/ir/constant.h"
#include "core/ir/convert.h"
#include "core/ops/op_view.h"
#include "core/ops/registry.h"
#include "core/passes/edit.h"

namespace cs {
namespace {

bool isSameType(const TensorType& a, const TensorType& b) {
  return a.shape == b.shape && sameEncoding(a, b);
}

bool keepsResultTypes(const Rewriter& graph, const Node& node) try {
  return std::ranges::equal(graph.infer(node), node.outputs, [&](const auto& type, TensorId id) {
    return id == kNoTensor || isSameType(type, graph.type(id));
  });
} catch (const Error&) {
  return false;
} catch (const UnknownUntilRun&) {
  return false;
}

int64_t tensorsWith(const Model& model, const std::shared_ptr<const Buffer>& data) {
  int64_t count = 0;
  for (const Graph& graph : model.graphs)
    count += std::ranges::count(graph.tensors, data, &Tensor::data);
  return count;
}

}  // namespace

Surgery::Surgery(const Model& model, int32_t graph)
    : original_(model),
      result_{.model = model, .rewrites = 1, .logs = unchangedLogs(model)},
      rewriter_(result_.model, graph),
      isNew_(rewriter_.nodeCount()) {}

const RewriterNode& Surgery::node(NodeId id) const {
  while (successors_.contains(id)) id = successors_.at(id);
  require(id < rewriter_.nodeCount() && rewriter_.node(id) != nullptr,
          "the operator has been removed");
  return *rewriter_.node(id);
}

TensorId Surgery::constant(const Value& value, const std::string& name) {
  return rewriter_.addTensor(makeConstant(name.empty() ? "constant" : name, value));
}

void Surgery::settleTypes() {
  try {
    if (areTypesStale_) rewriter_.inferAgain();
    areTypesStale_ = false;
  } catch (const Error&) {
    // Later steps may mend it, and `finish` tells if they do not.
    return;
  }
}

std::vector<TensorId> Surgery::add(RewriterNode node, std::vector<Tensor> results) {
  settleTypes();
  const RewriterNode* source = nullptr;
  for (const TensorId input : node.inputs) source = source ? source : rewriter_.producer(input);
  const std::string stem = source ? fmt::format("{}/", nodeName(rewriter_.graph(), *source)) : "";
  for (Tensor& result : results) {
    if (result.name.empty()) result.name = stem + lowerCase(operatorName(node));
  }
  fitOptions(node, results);
  declareResults(rewriter_, node, std::move(results));
  node.id = kNoNode;
  const NodeId id = rewriter_.insert(std::move(node), kNoNode);
  std::map<uint32_t, std::string>& sources = result_.model.sources;
  const uint32_t origin = sources.empty() ? 0 : sources.rbegin()->first + 1;
  sources.emplace(origin, nodeName(rewriter_.graph(), *rewriter_.node(id)));
  rewriter_.origins(id) = {origin};
  isNew_.push_back(true);
  return rewriter_.node(id)->outputs;
}

void Surgery::succeed(const RewriterNode& old, RewriterNode fresh) {
  fresh.id = operatorName(fresh) == operatorName(old) ? old.id : kNoNode;
  doubtful_.insert(doubtful_.end(), old.inputs.begin(), old.inputs.end());
  areTypesStale_ |= !keepsResultTypes(rewriter_, fresh);
  rewriter_.remove(old.id);
  const NodeId id = successors_[old.id] = rewriter_.insert(std::move(fresh), old.id);
  rewriter_.origins(id) = std::move(rewriter_.origins(old.id));
  isNew_.push_back(isNew_[old.id]);
}

void Surgery::replace(NodeId id, RewriterNode fresh) {
  const RewriterNode& old = node(id);
  fresh.outputs = old.outputs;
  fitOptions(fresh, resultsOf(old));
  succeed(old, std::move(fresh));
}

std::vector<NodeId> Surgery::newOperatorsBefore(TensorId id) const {
  std::set<NodeId> found;
  for (std::vector<TensorId> pending{id}; !pending.empty();) {
    const RewriterNode* source = rewriter_.producer(pending.back());
    pending.pop_back();
    if (source && isNew_[source->id] && found.insert(source->id).second)
      pending.insert(pending.end(), source->inputs.begin(), source->inputs.end());
  }
  return {found.begin(), found.end()};
}

void Surgery::forward(TensorId old, TensorId value) {
  require(old != value, "a tensor cannot take its own place");
  const std::vector<NodeId> before = newOperatorsBefore(value);
  for (const RewriterNode* reader : rewriter_.readers(old)) {
    if (std::ranges::binary_search(before, reader->id)) continue;
    RewriterNode changed = *reader;
    std::ranges::replace(changed.inputs, old, value);
    succeed(*reader, std::move(changed));
  }
  if (!rewriter_.isOutput(old)) return;
  if (rewriter_.isPinned(value)) {
    note(fmt::format("the output '{}' is now '{}'", tensorLabel(rewriter_.graph(), old),
                     tensorLabel(rewriter_.graph(), value)));
  } else {
    const std::string name = rewriter_.graph().tensors[old].name;
    rewriter_.rename(old, name + "/before");
    rewriter_.rename(value, name);
  }
  std::vector<TensorId> outputs = rewriter_.graph().outputs;
  std::ranges::replace(outputs, old, value);
  const std::vector<Signature> signatures = result_.model.signatures;
  rewriter_.setOutputs(std::move(outputs));
  // The ports keep the names and the order that apps know them by.
  result_.model.signatures = signatures;
  for (Signature& signature : result_.model.signatures) {
    for (Signature::Entry& entry : signature.outputs) {
      if (signature.graph == rewriter_.graphIndex() && entry.tensor == old) entry.tensor = value;
    }
  }
}

void Surgery::remove(NodeId id) {
  const RewriterNode& removed = node(id);
  for (const TensorId output : removed.outputs) {
    require(output == kNoTensor || rewriter_.uses(output) == 0,
            "its result '{}' is still in use; forward that to another tensor first",
            output == kNoTensor ? "" : tensorLabel(rewriter_.graph(), output));
  }
  doubtful_.insert(doubtful_.end(), removed.inputs.begin(), removed.inputs.end());
  rewriter_.remove(removed.id);
}

void Surgery::setWeights(TensorId constant, const Value& value) {
  const Tensor& old = rewriter_.graph().tensors[constant];
  const std::string label = tensorLabel(rewriter_.graph(), constant);
  require(rewriter_.isConstant(constant), "'{}' is not a constant", label);
  require(!old.sparsity, "'{}' is sparse; apply fold_densify and densify_weights first", label);
  const Value stored = isFloat(old.type.dtype) ? cast(value, old.type.dtype) : value;
  if (old.lookupTable || old.type.dtype != stored.dtype())
    note(fmt::format("'{}' is now stored in full, as {}", label, nameOf(stored.dtype())));
  if (old.data && tensorsWith(result_.model, old.data) > 1)
    note(fmt::format("other tensors had the same data as '{}', and they keep it", label));
  Tensor tensor = makeConstant(old.name, stored);
  areTypesStale_ = true;
  rewriter_.declare(constant, std::move(tensor));
}

TensorId Surgery::addInput(Tensor tensor) {
  requireEntryGraph(original_, rewriter_.graphIndex());
  requireSaneType(tensor.type);
  require(!tensor.name.empty(), "the name is empty");
  require(std::ranges::count(rewriter_.graph().tensors, tensor.name, &Tensor::name) == 0,
          "a tensor is called '{}' already", tensor.name);
  tensor.hasRank = true;
  std::vector<TensorId> inputs = rewriter_.graph().inputs;
  const TensorId id = inputs.emplace_back(rewriter_.addTensor(tensor));
  rewriter_.setInputs(std::move(inputs));
  for (Signature& signature : result_.model.signatures) {
    if (signature.graph == rewriter_.graphIndex()) signature.inputs.push_back({tensor.name, id});
  }
  return id;
}

void Surgery::setOutputs(std::vector<TensorId> outputs) {
  requireEntryGraph(original_, rewriter_.graphIndex());
  require(!outputs.empty(), "a model needs an output");
  rewriter_.setOutputs(std::move(outputs));
}

void Surgery::noteUnusedOperators() {
  const auto isUsed = [&](TensorId id) { return id != kNoTensor && rewriter_.uses(id) > 0; };
  for (NodeId id = 0; id < rewriter_.nodeCount(); ++id) {
    const RewriterNode* added =
        id < std::ssize(isNew_) && isNew_[id] ? rewriter_.node(id) : nullptr;
    if (added && rewriter_.canRemove(*added) && std::ranges::none_of(added->outputs, isUsed))
      note(fmt::format("nothing uses the result of the new {} '{}'", operatorName(*added),
                       nodeName(rewriter_.graph(), *added)));
  }
}

PassResult Surgery::finish() && {
  for (const TensorId id : doubtful_) rewriter_.removeIfUnused(id);
  noteUnusedOperators();
  rewriter_.inferAgain();
  const int32_t index = rewriter_.graphIndex();
  result_.logs[index] = std::move(rewriter_).commit();
  requireStillValid(original_, result_.model);
  refreshMetadata(original_, result_);
  return std::move(result_);
}

Model emptyModel(Format format) {
  Model model{.format = format, .graphs = {{.name = "main"}}};
  if (format == Format::Tflite) model.signatures.push_back({.key = "serving_default"});
  return model;
}

void requireEntryGraph(const Model& model, int32_t graph) {
  require(graph == 0 || std::ranges::count(model.signatures, graph, &Signature::graph) > 0,
          "the inputs and outputs of {} must stay as its caller expects them",
          graphLabel(model, graph));
}

}  // namespace cs
