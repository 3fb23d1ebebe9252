#include "core/passes/diff/model_diff.h"

#include <algorithm>
#include <set>

#include "core/base/cancel.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/format/custom_options.h"
#include "core/format/one_tables.h"
#include "core/ir/buffer.h"
#include "core/ops/registry.h"
#include "core/passes/diff/tensor_changes.h"

namespace cs {
namespace {

using Kind = Change::Kind;
using Part = Change::Part;
using Details = std::vector<Change::Detail>;
using Aspect = Change::Detail::Aspect;
using Texts = std::map<std::string, std::string>;

std::string digestOf(std::string_view bytes) {
  return fmt::format("{} (hash {:08x})", formatBytes(std::ssize(bytes)),
                     static_cast<uint32_t>(std::hash<std::string_view>()(bytes)));
}

void addIfDifferent(Details& details, Aspect aspect, std::string subject, std::string before,
                    std::string after) {
  if (before != after)
    details.push_back({aspect, std::move(subject), std::move(before), std::move(after)});
}

/// A table that is not stored has its defaults. Called subgraphs are compared on their own.
Texts optionsOf(const Node& node, const Node& other) {
  const Options options = node.options.table() || !other.options.table()
                              ? node.options
                              : Options(*other.options.table());
  Texts texts;
  std::string_view attributes = node.customOptions;
  for (size_t i = 0; i < options.fields().size(); ++i) {
    const OptionField& field = options.fields()[i];
    const auto* bytes = field.isList ? std::get_if<std::string>(&options[i]) : nullptr;
    if (field.name.find("subgraph") != std::string_view::npos) continue;
    if (bytes) {
      attributes = *bytes;
    } else {
      texts.emplace(field.name, options.text(i));
    }
  }
  const CustomOptions custom(attributes);
  for (auto& entry : custom.entries()) texts.insert(std::move(entry));
  if (!attributes.empty()) texts["attributes"] = digestOf(attributes);
  if (node.bytecode && node.bytecode->problem().empty())
    texts["bytecode"] = digestOf(node.bytecode->content().text());
  return texts;
}

void addOptionChanges(const Node& was, const Node& is, Details& details) {
  Texts before = optionsOf(was, is);
  Texts after = optionsOf(is, was);
  const std::string bytesBefore = before["attributes"];
  const std::string bytesAfter = after["attributes"];
  for (const auto& [name, text] : before) after.emplace(name, "none");
  const size_t earlier = details.size();
  for (const auto& [name, text] : after) {
    if (name != "attributes")
      addIfDifferent(details, Aspect::Option, name, before.emplace(name, "none").first->second,
                     text);
  }
  // Entries are cut short as text, and some bytes have none.
  if (details.size() == earlier)
    addIfDifferent(details, Aspect::Option, "attributes", bytesBefore, bytesAfter);
}

/// Compares two subgraphs whose operators have been paired.
class GraphComparer {
 public:
  GraphComparer(const ModelFacts& before, const ModelFacts& after, const GraphCounterparts& pair,
                std::vector<Change>& changes)
      : before_(before),
        after_(after),
        pair_(pair),
        was_(before.graph(pair.before)),
        is_(after.graph(pair.after)),
        earlier_(is_.nodes.size(), kNoNode),
        changes_(changes) {
    for (NodeId id = 0; id < std::ssize(pair.nodes); ++id) {
      if (pair.nodes[id] != kNoNode) earlier_[pair.nodes[id]] = id;
    }
    sourcesBefore_ = sourcesIn(before, pair.before, true);
    sourcesAfter_ = sourcesIn(after, pair.after, false);
  }

  void run(const std::stop_token& stop) {
    comparePorts(Part::Input, was_.inputs, is_.inputs);
    NodeId next = 0;
    const auto listRemovedBefore = [&](NodeId end) {
      for (; next < end; ++next) {
        if (pair_.nodes[next] != kNoNode) continue;
        const Node& node = was_.nodes[next];
        changes_.push_back({Kind::Removed, Part::Operator, operatorName(node),
                            std::string(nodeName(was_, node)), NodeRef{pair_.before, next}});
      }
    };
    for (NodeId id = 0; id < std::ssize(is_.nodes); ++id) {
      throwIfCancelled(stop);
      listRemovedBefore(earlier_[id]);
      compareOperator(id);
    }
    listRemovedBefore(static_cast<NodeId>(was_.nodes.size()));
    comparePorts(Part::Output, was_.outputs, is_.outputs);
  }

 private:
  /// Where a value comes from, in words that both sides share: an operator as it was numbered
  /// before and its result, or kNoNode and the position of an input.
  using Source = std::pair<NodeId, int64_t>;
  static constexpr Source kNoSource{kNoNode, -1};

  /// By tensor. An operator that one side lacks passes on the source of its first operand with one.
  std::vector<Source> sourcesIn(const ModelFacts& facts, int32_t index, bool isBefore) const {
    const Graph& graph = facts.graph(index);
    std::vector<Source> sources(graph.tensors.size(), kNoSource);
    for (int64_t i = 0; i < std::ssize(graph.inputs); ++i) {
      if (graph.hasTensor(graph.inputs[i])) sources[graph.inputs[i]] = {kNoNode, i};
    }
    for (const NodeId id : facts.topology(index).order()) {
      const Node& node = graph.nodes[id];
      const NodeId shared = !isBefore ? earlier_[id] : pair_.nodes[id] == kNoNode ? kNoNode : id;
      Source passed = kNoSource;
      for (const TensorId input : node.inputs) {
        if (passed == kNoSource && graph.hasTensor(input)) passed = sources[input];
      }
      for (int64_t i = 0; i < std::ssize(node.outputs); ++i) {
        if (graph.hasTensor(node.outputs[i]))
          sources[node.outputs[i]] = shared == kNoNode ? passed : Source(shared, i);
      }
    }
    return sources;
  }

  static std::string operandText(const Graph& graph, TensorId id) {
    if (!graph.hasTensor(id)) return "none";
    const Tensor& tensor = graph.tensors[id];
    return tensor.data ? "a constant " + formatType(tensor.type) : tensorLabel(graph, id);
  }

  void compareTensors(TensorId a, TensorId b, const std::string& role, Details& details) const {
    if (was_.hasTensor(a) && is_.hasTensor(b))
      addTensorChanges(before_, {pair_.before, a}, after_, {pair_.after, b}, role, details);
  }

  bool comeFromTheSame(TensorId a, TensorId b) const {
    return was_.hasTensor(a) && is_.hasTensor(b) && !was_.tensors[a].data && !is_.tensors[b].data &&
           sourcesBefore_[a] == sourcesAfter_[b];
  }

  bool isWrittenByBoth(TensorId a, TensorId b) const {
    const NodeId was = before_.topology(pair_.before).producer(a);
    const NodeId is = after_.topology(pair_.after).producer(b);
    return was != kNoNode && is != kNoNode && pair_.nodes[was] != kNoNode &&
           earlier_[is] != kNoNode;
  }

  void compareOperands(TensorId a, TensorId b, const std::string& role, Details& details) const {
    const auto isStored = [](const Graph& graph, TensorId id) {
      return graph.hasTensor(id) && (graph.tensors[id].data || graph.tensors[id].isVariable);
    };
    if (isStored(was_, a) && isStored(is_, b)) return compareTensors(a, b, role, details);
    if (comeFromTheSame(a, b)) return;
    Change::Detail rewired{Aspect::Operand, role, operandText(was_, a), operandText(is_, b)};
    // A name that stays tells of a fusion, unless it has moved from one kept operator to another.
    if (rewired.before != rewired.after || isWrittenByBoth(a, b))
      details.push_back(std::move(rewired));
  }

  void compareOperator(NodeId id) {
    const Node& is = is_.nodes[id];
    Change change{Kind::Added,      Part::Operator,
                  operatorName(is), std::string(nodeName(is_, is)),
                  std::nullopt,     NodeRef{pair_.after, id}};
    if (earlier_[id] == kNoNode) return changes_.push_back(std::move(change));
    const Node& was = was_.nodes[earlier_[id]];
    const OpEntry& entry = operatorOf(is);
    Details& details = change.details;
    addIfDifferent(details, Aspect::Type, {}, operatorName(was), operatorName(is));
    addOptionChanges(was, is, details);
    for (size_t i = 0; i < std::max(was.inputs.size(), is.inputs.size()); ++i)
      compareOperands(was.input(i), is.input(i), entry.inputRole(i), details);
    addIfDifferent(details, Aspect::Operand, "results", std::to_string(was.outputs.size()),
                   std::to_string(is.outputs.size()));
    for (size_t i = 0; i < is.outputs.size(); ++i)
      compareTensors(was.output(i), is.outputs[i], entry.outputRole(i), details);
    for (size_t i = 0; i < std::min(was.intermediates.size(), is.intermediates.size()); ++i)
      compareTensors(was.intermediates[i], is.intermediates[i], fmt::format("intermediate {}", i),
                     details);
    addIfDifferent(details, Aspect::Name, {}, std::string(nodeName(was_, was)), change.name);
    addIfDifferent(details, Aspect::Version, {}, std::to_string(was.version),
                   std::to_string(is.version));
    change.kind = Kind::Changed;
    change.before = {pair_.before, earlier_[id]};
    if (!details.empty()) changes_.push_back(std::move(change));
  }

  void comparePorts(Part part, const std::vector<TensorId>& was, const std::vector<TensorId>& is) {
    for (size_t i = 0; i < std::max(was.size(), is.size()); ++i) {
      const bool wasThere = i < was.size() && was_.hasTensor(was[i]);
      const bool isThere = i < is.size() && is_.hasTensor(is[i]);
      if (!wasThere && !isThere) continue;
      Change change{!wasThere ? Kind::Added
                    : isThere ? Kind::Changed
                              : Kind::Removed,
                    part,
                    {},
                    isThere ? tensorLabel(is_, is[i]) : tensorLabel(was_, was[i])};
      if (wasThere) change.before = NodeRef{pair_.before};
      if (isThere) change.after = NodeRef{pair_.after};
      if (change.kind == Kind::Changed) {
        compareTensors(was[i], is[i], {}, change.details);
        addIfDifferent(change.details, Aspect::Name, {}, was_.tensors[was[i]].name,
                       is_.tensors[is[i]].name);
        if (part == Part::Output && !was_.tensors[was[i]].data)
          compareOperands(was[i], is[i], "source", change.details);
      }
      if (change.kind != Kind::Changed || !change.details.empty())
        changes_.push_back(std::move(change));
    }
  }

  const ModelFacts& before_;
  const ModelFacts& after_;
  const GraphCounterparts& pair_;
  const Graph& was_;
  const Graph& is_;
  /// By operator after: the one before.
  std::vector<NodeId> earlier_;
  std::vector<Source> sourcesBefore_;
  std::vector<Source> sourcesAfter_;
  std::vector<Change>& changes_;
};

Texts signaturesOf(const Model& model) {
  Texts texts;
  for (const Signature& signature : model.signatures) {
    if (!model.hasGraph(signature.graph)) continue;
    const Graph& graph = model.graphs[signature.graph];
    const auto inOrder = [](const std::vector<TensorId>& ports, const auto& entries) {
      std::vector<std::string> names;
      for (const TensorId port : ports) {
        const auto entry = std::ranges::find(entries, port, &Signature::Entry::tensor);
        names.push_back(entry == entries.end() ? "_" : entry->name);
      }
      return join(names);
    };
    texts[signature.key] = fmt::format("({}) to ({})", inOrder(graph.inputs, signature.inputs),
                                       inOrder(graph.outputs, signature.outputs));
  }
  return texts;
}

/// Origin tables only repeat what became of the operators.
Texts metadataOf(const Model& model) {
  Texts texts;
  for (const Metadata& entry : model.metadata) {
    const bool isReadable = entry.data && entry.data->problem().empty();
    if (!isOriginTable(entry))
      texts[entry.name] = isReadable ? digestOf(entry.data->content().text()) : "no data";
  }
  for (const NamedBytes& file : model.packedFiles) texts[file.name] = digestOf(file.content.text());
  return texts;
}

void compareNamed(Part part, const Texts& before, const Texts& after,
                  std::vector<Change>& changes) {
  for (const auto& [name, text] : before) {
    if (!after.contains(name)) changes.push_back({Kind::Removed, part, {}, name});
  }
  for (const auto& [name, text] : after) {
    if (!before.contains(name)) {
      changes.push_back({Kind::Added, part, {}, name});
    } else if (before.at(name) != text) {
      changes.push_back({Kind::Changed,
                         part,
                         {},
                         name,
                         {},
                         {},
                         {{Aspect::Option, "content", before.at(name), text}}});
    }
  }
}

/// With all their operators.
void listUnpairedGraphs(const Model& model, const std::set<int32_t>& paired, Kind kind,
                        std::vector<Change>& changes) {
  const auto side = kind == Kind::Removed ? &Change::before : &Change::after;
  for (int32_t index = 0; model.hasGraph(index); ++index) {
    const Graph& graph = model.graphs[index];
    // An empty one only holds the place of a subgraph that was cut out.
    if (paired.contains(index) || graph.tensors.empty()) continue;
    changes.emplace_back(Change{kind, Part::Subgraph, {}, graph.name}).*side = NodeRef{index};
    for (NodeId id = 0; id < std::ssize(graph.nodes); ++id) {
      const Node& node = graph.nodes[id];
      changes.emplace_back(
          Change{kind, Part::Operator, operatorName(node), std::string(nodeName(graph, node))}).*
          side = NodeRef{index, id};
    }
  }
}

}  // namespace

int64_t ModelDiff::operatorsThatAre(Kind kind) const {
  return std::ranges::count_if(changes, [&](const Change& change) {
    return change.kind == kind && change.part == Part::Operator;
  });
}

std::string ModelDiff::summary() const {
  if (changes.empty()) return "no difference in operators, options, weights or quantization";
  const int64_t removed = operatorsThatAre(Kind::Removed);
  const int64_t added = operatorsThatAre(Kind::Added);
  const int64_t changed = operatorsThatAre(Kind::Changed);
  const int64_t others = std::ssize(changes) - removed - added - changed;
  return fmt::format("{} removed, {} added, {} changed{}", plural(removed, "operator"), added,
                     changed, others == 0 ? "" : "; " + plural(others, "other change"));
}

ModelDiff diffModels(const ModelFacts& before, const ModelFacts& after,
                     std::vector<GraphCounterparts> counterparts, const std::stop_token& stop) {
  ModelDiff diff{std::move(counterparts), {}};
  const Model& was = before.model();
  const Model& is = after.model();
  Change whole{Kind::Changed, Part::Model, {}, {}};
  addIfDifferent(whole.details, Aspect::Option, "format", std::string(nameOf(was.format)),
                 std::string(nameOf(is.format)));
  if (!whole.details.empty()) diff.changes.push_back(std::move(whole));
  compareNamed(Part::Signature, signaturesOf(was), signaturesOf(is), diff.changes);
  compareNamed(Part::Metadata, metadataOf(was), metadataOf(is), diff.changes);
  std::set<int32_t> pairedBefore;
  std::set<int32_t> pairedAfter;
  for (const GraphCounterparts& pair : diff.counterparts) {
    GraphComparer(before, after, pair, diff.changes).run(stop);
    pairedBefore.insert(pair.before);
    pairedAfter.insert(pair.after);
  }
  listUnpairedGraphs(was, pairedBefore, Kind::Removed, diff.changes);
  listUnpairedGraphs(is, pairedAfter, Kind::Added, diff.changes);
  return diff;
}

}  // namespace cs
