#pragma once

#include "core/format/flat_reader.h"
#include "core/format/flat_writer.h"
#include "core/ir/model.h"

namespace cs {

/// All of a Tensor table but its data.
Tensor readTensor(const fb::Table& table, Format format);

fb::Offset writeTensor(fb::Builder& builder, const Tensor& tensor, uint32_t buffer, Format format);

}  // namespace cs
