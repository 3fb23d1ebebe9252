#include "core/ir/node.h"

#include "core/ir/options.gen.h"

namespace cs {

std::string operatorName(Op code, std::string_view customCode) {
  if (code == Op::Custom) return "CUSTOM:" + std::string(customCode);
  if (code == kMissingOp) return "UNKNOWN";
  const std::string_view name = enumeratorName(opcodeNames(), static_cast<int>(code));
  return name.empty() ? "UNKNOWN:" + std::to_string(static_cast<int>(code)) : std::string(name);
}

std::string shownName(const Node& node) {
  const std::string own =
      node.code == Op::StablehloComposite ? node.options.as<StableHLOCompositeOptions>().name : "";
  return own.empty() ? operatorName(node) : own;
}

std::vector<SubgraphCall> subgraphsOf(const Node& node) {
  std::vector<SubgraphCall> calls;
  const auto fields = node.options.fields();
  for (size_t i = 0; i < fields.size(); ++i) {
    const std::string_view name = fields[i].name;
    if (name.find("subgraph") == std::string_view::npos) continue;
    const std::string role(name.substr(0, name.find("_subgraph")));
    if (!fields[i].isList) {
      calls.push_back({role, std::get<int64_t>(node.options[i])});
      continue;
    }
    for (const int64_t graph : std::get<Ints>(node.options[i])) {
      calls.push_back({role + " " + std::to_string(calls.size()), graph});
    }
  }
  return calls;
}

}  // namespace cs
