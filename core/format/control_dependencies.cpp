#include "core/format/control_dependencies.h"

#include "core/base/error.h"

// Varints: the version, the number of subgraphs, and for each the number of edges and their ends.
// An end is doubled, to leave its lowest bit for a sign.

namespace cs {
namespace {

constexpr uint32_t kVersion = 1;
constexpr uint32_t kMore = 0x80;

uint32_t takeNumber(std::string_view& bytes) {
  uint32_t number = 0;
  for (int shift = 0;; shift += 7) {
    require(!bytes.empty() && shift < 32, "a number does not end");
    const auto byte = static_cast<uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    number |= (byte % kMore) << shift;
    if (byte < kMore) return number;
  }
}

NodeId takeOperator(std::string_view& bytes) {
  const uint32_t number = takeNumber(bytes);
  return number % 2 == 0 ? static_cast<NodeId>(number / 2) : kNoNode;
}

void appendNumber(std::string& bytes, size_t number) {
  for (; number >= kMore; number /= kMore) bytes += static_cast<char>(number % kMore + kMore);
  bytes += static_cast<char>(number);
}

}  // namespace

std::optional<ControlEdges> decodeControlEdges(std::string_view bytes) try {
  if (takeNumber(bytes) != kVersion) return std::nullopt;
  ControlEdges edges;
  for (uint32_t graphs = takeNumber(bytes); graphs > 0; --graphs) {
    edges.emplace_back();
    for (uint32_t left = takeNumber(bytes); left > 0; --left)
      edges.back().push_back({takeOperator(bytes), takeOperator(bytes)});
  }
  return bytes.empty() ? std::optional(edges) : std::nullopt;
} catch (const Error&) {
  return std::nullopt;
}

std::string encodeControlEdges(const ControlEdges& edges) {
  std::string bytes;
  appendNumber(bytes, kVersion);
  appendNumber(bytes, edges.size());
  for (const std::vector<ControlEdge>& ofGraph : edges) {
    appendNumber(bytes, ofGraph.size());
    for (const auto& [before, after] : ofGraph) {
      appendNumber(bytes, size_t{2} * before);
      appendNumber(bytes, size_t{2} * after);
    }
  }
  return bytes;
}

}  // namespace cs
