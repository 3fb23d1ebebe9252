#include "core/analysis/model_facts.h"

#include <algorithm>
#include <unordered_set>

#include "core/base/cancel.h"
#include "core/base/overflow.h"
#include "core/base/text.h"
#include "core/format/one_tables.h"
#include "core/ir/buffer.h"
#include "core/ir/constant.h"
#include "core/ops/decoded_weights.h"

namespace cs {

Cost& Cost::operator+=(const Cost& other) {
  parameters = kSaturatingSum(parameters, other.parameters);
  macs = kSaturatingSum(macs, other.macs);
  bytes = kSaturatingSum(bytes, other.bytes);
  return *this;
}

std::string_view nameOfOrigin(const Model& model, uint32_t origin) {
  const auto source = model.sources.find(origin);
  return source == model.sources.end() ? std::string_view() : source->second;
}

ModelFacts::ModelFacts(ModelPtr model, const std::stop_token& stop) : model_(std::move(model)) {
  for (const std::string& warning : model_->readWarnings) warn(warning);
  if (!model_->unknownFields.empty()) {
    warn("the file is newer than this version of Circlescope, and a save would drop " +
         join(model_->unknownFields));
  }
  for (const Graph& graph : model_->graphs) {
    throwIfCancelled(stop);
    types_.emplace_back(*model_, graph, topologies_.emplace_back(graph));
    checkGraph(static_cast<int32_t>(types_.size()) - 1);
  }
  checkSignatures();
  checkRecursion();
  for (const Metadata& entry : model_->metadata) {
    if (entry.data && !entry.data->problem().empty()) {
      warn(fmt::format("metadata '{}': {}", printable(entry.name), entry.data->problem()));
    }
  }
  try {
    readExecutionPlan(*model_);
  } catch (const Error& error) {
    warn(fmt::format("the execution plan is ignored: {}", error.what()));
  }
}

void ModelFacts::noteInvalid(std::string reason, std::optional<NodeRef> node) {
  problems_.push_back({Finding::Kind::Invalid, Finding::Severity::Fault, node, std::move(reason)});
}

void ModelFacts::warn(std::string reason, std::optional<NodeRef> node, Finding::Kind kind) {
  warnings_.push_back({kind, Finding::Severity::Warning, node, std::move(reason)});
}

void ModelFacts::checkGraph(int32_t index) {
  const Graph& checked = graph(index);
  std::vector<bool>& holdsNumbers = holdsNumbers_.emplace_back(checked.tensors.size());
  for (NodeId id = 0; id < std::ssize(checked.nodes); ++id) {
    const NodeRef ref{index, id};
    const Node& node = checked.nodes[id];
    const OpEntry& entry = operatorOf(node);
    const StaticTypes::NodeFacts& facts = types_[index].facts(id);
    if (!facts.problem.empty()) noteInvalid(facts.problem, ref);
    for (const std::string& warning : facts.warnings)
      warn(warning, ref, facts.isMisdeclared ? Finding::Kind::Shape : Finding::Kind::Oddity);
    if (facts.problem.empty() && !entry.canRun())
      warn("there is no kernel for this operator, so a run stops here", ref,
           Finding::Kind::NoKernel);
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      if (checked.hasTensor(node.inputs[i]) && entry.kindOf(i) != OperandKind::Index)
        holdsNumbers[node.inputs[i]] = true;
    }
  }
  for (const std::vector<TensorId>* ends : {&checked.inputs, &checked.outputs}) {
    for (const TensorId id : *ends) {
      try {
        require(checked.hasTensor(id), "it does not exist");
        if (topologies_[index].producer(id) != kNoNode) continue;
        checkConstant(checked, id);
        require(!isConstant({index, id}) || checked.tensors[id].data ||
                    checked.tensors[id].type.count() == 0,
                "no operator computes it");
      } catch (const Error& error) {
        noteInvalid(fmt::format("{} '{}' of {}: {}", ends == &checked.inputs ? "input" : "output",
                                tensorLabel(checked, id), graphLabel(*model_, index),
                                error.what()));
      }
    }
  }
}

void ModelFacts::checkSignatures() {
  for (const Signature& signature : model_->signatures) {
    const auto exists = [&](const Signature::Entry& entry) {
      return graph(signature.graph).hasTensor(entry.tensor);
    };
    if (!model_->hasGraph(signature.graph) || !std::ranges::all_of(signature.inputs, exists) ||
        !std::ranges::all_of(signature.outputs, exists)) {
      noteInvalid(fmt::format("signature '{}' names a subgraph or tensor that does not exist",
                              printable(signature.key)));
    }
  }
}

void ModelFacts::checkRecursion() {
  // Graphs that call nothing are struck off, then their callers. Those left reach a cycle.
  const size_t count = model_->graphs.size();
  std::vector<std::vector<size_t>> callers(count);
  std::vector<int64_t> openCalls(count);
  std::vector<size_t> struck;
  for (size_t index = 0; index < count; ++index) {
    for (const Node& caller : model_->graphs[index].nodes) {
      if (!operatorOf(caller).has(Trait::CallsSubgraphs)) continue;
      for (const SubgraphCall& call : subgraphsOf(caller)) {
        if (!model_->hasGraph(call.graph)) continue;
        callers[call.graph].push_back(index);
        ++openCalls[index];
      }
    }
    if (openCalls[index] == 0) struck.push_back(index);
  }
  for (size_t i = 0; i < struck.size(); ++i) {
    for (const size_t caller : callers[struck[i]]) {
      if (--openCalls[caller] == 0) struck.push_back(caller);
    }
  }
  if (struck.size() < count) noteInvalid("a subgraph calls itself, directly or through others");
}

TensorType ModelFacts::shownType(TensorRef tensor) const {
  const Tensor& declared = graph(tensor.graph).tensors[tensor.tensor];
  const StaticTypes& inferred = types_[tensor.graph];
  const bool lacksShape = declared.type.rank() == 0 && inferred.isCertain(tensor.tensor);
  return declared.type.withShape(lacksShape ? inferred.type(tensor.tensor).shape
                                            : declared.shapeWithUnknowns());
}

bool ModelFacts::isConstant(TensorRef tensor) const {
  const Topology& links = topologies_[tensor.graph];
  return graph(tensor.graph).hasTensor(tensor.tensor) && links.producer(tensor.tensor) == kNoNode &&
         !links.isInput(tensor.tensor) && !graph(tensor.graph).tensors[tensor.tensor].isVariable;
}

bool ModelFacts::steers(TensorRef tensor) const {
  const TensorType& type = graph(tensor.graph).tensors[tensor.tensor].type;
  const bool isPlainInteger =
      (type.dtype == DType::Int32 || type.dtype == DType::Int64) && !type.isQuantized();
  return isPlainInteger || (isInteger(type.dtype) && !holdsNumbers_[tensor.graph][tensor.tensor]);
}

Cost ModelFacts::constantCost(TensorRef tensor) const {
  if (!isConstant(tensor)) return {};
  const Tensor& constant = graph(tensor.graph).tensors[tensor.tensor];
  if (!constant.data || !isSaneShape(constant.type.shape)) return {};
  const int64_t tableBytes = constant.lookupTable ? constant.lookupTable->values->size() : 0;
  return {.parameters = steers(tensor) ? 0 : constant.type.count(),
          .bytes = constant.data->size() + tableBytes};
}

Cost ModelFacts::workCost(NodeRef ref) const {
  Cost total{.macs = types_[ref.graph].facts(ref.node).macs};
  for (const TensorId id : node(ref).outputs) {
    if (!graph(ref.graph).hasTensor(id)) continue;
    const TensorType& type = types_[ref.graph].type(id);
    if (isSaneShape(type.shape)) total += {.bytes = storedSize(type.dtype, type.count())};
  }
  return total;
}

Cost ModelFacts::cost(NodeRef ref) const {
  Cost total = workCost(ref);
  const auto storedOf = [&](TensorId id) {
    return storedWeightsOf(graph(ref.graph), topology(ref.graph), id);
  };
  // Decoded weights count for the layer that reads them.
  if (storedOf(node(ref).output()) != kNoTensor) return total;
  for (const TensorId id : node(ref).inputs)
    total += constantCost({ref.graph, storedOf(id) == kNoTensor ? id : storedOf(id)});
  return total;
}

Cost ModelFacts::totalCost() const {
  Cost total;
  std::unordered_set<const Buffer*> counted;
  for (int32_t index = 0; index < std::ssize(model_->graphs); ++index) {
    for (NodeId id = 0; id < std::ssize(graph(index).nodes); ++id) total += workCost({index, id});
    for (TensorId id = 0; id < std::ssize(graph(index).tensors); ++id) {
      const bool isUsed = !topologies_[index].readers(id).empty() && isConstant({index, id});
      if (isUsed && counted.insert(graph(index).tensors[id].data.get()).second)
        total += constantCost({index, id});
    }
  }
  return total;
}

std::map<std::string, int64_t> ModelFacts::operatorCounts() const {
  std::map<std::string, int64_t> counts;
  for (const Graph& each : model_->graphs) {
    for (const Node& op : each.nodes) ++counts[operatorName(op)];
  }
  return counts;
}

}  // namespace cs
