#pragma once

#include <compare>
#include <optional>

#include "core/ir/model.h"

// LiteRT's DISPATCH_OP runs bytecode for an NPU, which it finds by its place in the file. The place
// is in its options or, in early files, in a metadata entry that they name.

namespace cs {

struct FileRange {
  uint64_t offset;
  uint64_t size;
  auto operator<=>(const FileRange&) const = default;
};

/// None for any other operator.
std::optional<FileRange> bytecodeRange(const Model& model, const Node& node);

/// The metadata entry that the operator names; null if it names none.
const Metadata* bytecodeEntry(const Model& model, const Node& node);

/// The options or the entry that hold a range, with another offset. Their size is the same for any.
std::string optionsWithOffset(const Node& node, uint64_t offset);
std::string entryWithOffset(std::string_view entry, uint64_t offset);

/// `part` with the metadata of `whole` that its DISPATCH_OPs need.
Model withDispatchMetadata(Model part, const Model& whole);

}  // namespace cs
