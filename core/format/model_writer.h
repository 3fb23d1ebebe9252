#pragma once

#include "core/base/function_ref.h"
#include "core/ir/model.h"

namespace cs {

/// Above this many bytes of data, the tensors' buffers follow the FlatBuffer, which cannot pass 2
/// GiB.
constexpr int64_t kInlineDataLimit = int64_t{1} << 30;

/// Hands the file's bytes to `write` in order. The format must be able to express the model.
void writeFlatModel(const Model& model, Format format, FunctionRef<void(std::string_view)> write,
                    int64_t inlineDataLimit = kInlineDataLimit);

}  // namespace cs
