#pragma once

#include <cstddef>
#include <cstdint>

namespace cs {

/// Writes the rows of a matrix of 4-byte words as columns. Strides are in bytes, from row to row,
/// and nothing need be aligned.
void transposeWords(const std::byte* source, int64_t sourceStride, int64_t rows, int64_t columns,
                    std::byte* target, int64_t targetStride);

}  // namespace cs
