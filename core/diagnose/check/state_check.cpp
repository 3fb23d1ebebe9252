#include "core/diagnose/check/state_check.h"

#include <set>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/ir/options.gen.h"

namespace cs {
namespace {

struct Resource {
  Op read;
  Op write;
  std::string_view noun;
  std::string_view remedy;
};

constexpr Resource kResources[] = {
    {Op::ReadVariable, Op::AssignVariable, "variable",
     "The converter has left the values out: freeze the variables into constants, and convert "
     "again"},
    {Op::HashtableFind, Op::HashtableImport, "table",
     "The converter has left out the initializer: convert again from a SavedModel that has it"}};

/// A container and a name in it.
using Name = std::pair<std::string, std::string>;

/// Nothing if the operator's handle comes from elsewhere, such as the caller of its subgraph.
std::optional<Name> nameOfHandle(const ModelFacts& facts, NodeRef user) {
  const NodeId id = facts.topology(user.graph).producer(facts.node(user).input(0));
  if (id == kNoNode) return std::nullopt;
  const Node& handle = facts.node({user.graph, id});
  if (handle.code == Op::Hashtable)
    return Name("", std::to_string(handle.options.as<HashtableOptions>().tableId));
  if (handle.code != Op::VarHandle) return std::nullopt;
  const auto options = handle.options.as<VarHandleOptions>();
  return Name(options.container, options.sharedName);
}

std::vector<NodeRef> operatorsWith(Op code, const Model& model) {
  std::vector<NodeRef> found;
  for (int32_t graph = 0; graph < std::ssize(model.graphs); ++graph) {
    for (NodeId node = 0; node < std::ssize(model.graphs[graph].nodes); ++node) {
      if (model.graphs[graph].nodes[node].code == code) found.push_back({graph, node});
    }
  }
  return found;
}

std::optional<Finding> findUnset(const ModelFacts& facts, const Resource& resource) {
  std::set<Name> written;
  for (const NodeRef writer : operatorsWith(resource.write, facts.model())) {
    const std::optional<Name> name = nameOfHandle(facts, writer);
    // It may write any of them.
    if (!name) return std::nullopt;
    written.insert(*name);
  }
  std::set<Name> unset;
  std::optional<NodeRef> first;
  for (const NodeRef reader : operatorsWith(resource.read, facts.model())) {
    const std::optional<Name> name = nameOfHandle(facts, reader);
    if (!name || written.contains(*name)) continue;
    unset.insert(*name);
    if (!first) first = reader;
  }
  if (!first) return std::nullopt;
  const int64_t others = std::ssize(unset) - 1;
  return Finding{
      .kind = Finding::Kind::UnsetState,
      .severity = Finding::Severity::Fault,
      .node = first,
      .reason = fmt::format("it reads the {} '{}', which no operator ever assigns{}. {}",
                            resource.noun, printable(nameOfHandle(facts, *first)->second),
                            others > 0 ? fmt::format(". That goes for {} more", others) : "",
                            resource.remedy),
      .figures = {{"count", static_cast<double>(unset.size())}}};
}

}  // namespace

std::vector<Finding> findUnsetState(const ModelFacts& facts) {
  std::vector<Finding> findings;
  for (const Resource& resource : kResources) {
    if (std::optional<Finding> finding = findUnset(facts, resource))
      findings.push_back(std::move(*finding));
  }
  return findings;
}

}  // namespace cs
