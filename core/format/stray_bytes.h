#pragma once

#include "core/format/dispatch_options.h"
#include "core/ir/buffer.h"

namespace cs {

/// The stretches of `source` outside all that is `claimed`, except short ones of padding.
std::vector<BufferPtr> findStrayBytes(const ByteSource& source, std::vector<FileRange> claimed);

/// Whether it is all zeros.
bool isPadding(const Buffer& stretch);

}  // namespace cs
