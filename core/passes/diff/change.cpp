#include "core/passes/diff/change.h"

#include <fmt/core.h>

namespace cs {

std::string_view nameOf(Change::Kind kind) {
  constexpr std::string_view kNames[] = {"removed", "added", "changed"};
  return kNames[static_cast<size_t>(kind)];
}

std::string_view nameOf(Change::Part part) {
  constexpr std::string_view kNames[] = {"operator",  "input",    "output", "subgraph",
                                         "signature", "metadata", "model"};
  return kNames[static_cast<size_t>(part)];
}

std::string_view nameOf(Change::Detail::Aspect aspect) {
  constexpr std::string_view kNames[] = {"option",  "weights", "quantization", "type",
                                         "operand", "name",    "version"};
  return kNames[static_cast<size_t>(aspect)];
}

std::string Change::Detail::text() const {
  const bool isPlain = aspect == Aspect::Option || aspect == Aspect::Operand;
  const std::string what = isPlain           ? subject
                           : subject.empty() ? std::string(nameOf(aspect))
                                             : fmt::format("{} of {}", nameOf(aspect), subject);
  return extent.empty() ? fmt::format("{}: {} → {}", what, before, after)
                        : fmt::format("{}: {}", what, extent);
}

std::string Change::title() const {
  const NodeRef place = after.value_or(before.value_or(NodeRef()));
  std::string text(nameOf(part));
  if (part == Part::Operator) {
    const bool hasMoved = before && after && before->node != after->node;
    text = hasMoved ? fmt::format("{} → {} {}", before->node, after->node, opcode)
                    : fmt::format("{} {}", place.node, opcode);
  }
  if (part == Part::Subgraph) text += fmt::format(" {}", place.graph);
  if (!name.empty()) text += ' ' + name;
  if (part != Part::Subgraph && place.graph != 0)
    text += fmt::format(", in subgraph {}", place.graph);
  return text;
}

}  // namespace cs
