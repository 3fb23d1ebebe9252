#pragma once

#include "core/base/function_ref.h"
#include "core/ir/buffer.h"
#include "core/ir/model.h"

// The metadata in which TFLite Micro lists its compressed tensors. It names buffers by their
// number in the file, so it is written anew on each save.

namespace cs {

constexpr std::string_view kCompressionMetadata = "COMPRESSION_METADATA";

/// Gives the listed tensors their tables. Throws if the list is damaged, since any constant may
/// then be compressed.
void readLookupTables(Model& model, FunctionRef<BufferPtr(uint32_t)> numberedBuffer);

Bytes writeLookupTables(const Model& model, FunctionRef<uint32_t(const BufferPtr&)> numberOf);

}  // namespace cs
