#pragma once

#include <cstdint>
#include <span>

namespace cs {

constexpr int64_t kShortestRow = 32;

/// Sum c is `row` times the weights from c · stride on, which are read as they are stored.
void multiplyRow(std::span<const int16_t> row, const int8_t* weights, int64_t stride,
                 std::span<int32_t> sums);

}  // namespace cs
