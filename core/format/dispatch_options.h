#pragma once

#include <optional>

#include "core/ir/node.h"

// LiteRT's DISPATCH_OP runs bytecode for an NPU, which its options find by its place in the file.

namespace cs {

struct FileRange {
  uint64_t offset;
  uint64_t size;
  auto operator<=>(const FileRange&) const = default;
};

/// None for any other operator.
std::optional<FileRange> bytecodeRange(const Node& node);

/// The options of such a node, with another offset. Their size is the same for any offset.
std::string withBytecodeAt(const Node& node, uint64_t offset);

}  // namespace cs
