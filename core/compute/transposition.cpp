#include "core/compute/transposition.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/compute/transposition.cpp"
#include <hwy/foreach_target.h>

#include "core/compute/lanes_inl.h"

HWY_BEFORE_NAMESPACE();
namespace cs::HWY_NAMESPACE {

constexpr int64_t kWord = 4;

HWY_INLINE void transposeOneByOne(const std::byte* source, int64_t sourceStride, int64_t rows,
                                  int64_t columns, std::byte* target, int64_t targetStride) {
  for (int64_t r = 0; r < rows; ++r) {
    for (int64_t c = 0; c < columns; ++c)
      std::memcpy(target + c * targetStride + r * kWord, source + r * sourceStride + c * kWord, 4);
  }
}

HWY_INLINE void transposeFourByFour(const std::byte* source, int64_t sourceStride,
                                    std::byte* target, int64_t targetStride) {
#if HWY_TARGET == HWY_SCALAR
  transposeOneByOne(source, sourceStride, 4, 4, target, targetStride);
#else
  const hn::Full128<uint8_t> bytes;
  const hn::Full128<uint32_t> words;
  const auto row = [&](int64_t r) CS_LANES {
    return hn::BitCast(
        words, hn::LoadU(bytes, reinterpret_cast<const uint8_t*>(source + r * sourceStride)));
  };
  const auto storeTwo = [&](int64_t c, auto evenRows, auto oddRows) CS_LANES {
    auto* to = reinterpret_cast<uint8_t*>(target + c * targetStride);
    hn::StoreU(hn::BitCast(bytes, hn::InterleaveLower(words, evenRows, oddRows)), bytes, to);
    hn::StoreU(hn::BitCast(bytes, hn::InterleaveUpper(words, evenRows, oddRows)), bytes,
               to + targetStride);
  };
  const auto a = row(0), b = row(1), c = row(2), d = row(3);
  storeTwo(0, hn::InterleaveLower(words, a, c), hn::InterleaveLower(words, b, d));
  storeTwo(2, hn::InterleaveUpper(words, a, c), hn::InterleaveUpper(words, b, d));
#endif
}

void transposeInSquares(const std::byte* source, int64_t sourceStride, int64_t rows,
                        int64_t columns, std::byte* target, int64_t targetStride) {
  // A band fills whole cache lines of the target, from as few rows of the source as can do that.
  constexpr int64_t kBand = 16;
  const int64_t squareRows = rows / 4 * 4;
  const int64_t squareColumns = columns / 4 * 4;
  for (int64_t band = 0; band < squareRows; band += kBand) {
    for (int64_t c = 0; c < squareColumns; c += 4) {
      for (int64_t r = band; r < std::min(band + kBand, squareRows); r += 4) {
        transposeFourByFour(source + r * sourceStride + c * kWord, sourceStride,
                            target + c * targetStride + r * kWord, targetStride);
      }
    }
  }
  if (squareColumns < columns) {
    transposeOneByOne(source + squareColumns * kWord, sourceStride, squareRows,
                      columns - squareColumns, target + squareColumns * targetStride, targetStride);
  }
  if (squareRows < rows) {
    transposeOneByOne(source + squareRows * sourceStride, sourceStride, rows - squareRows, columns,
                      target + squareRows * kWord, targetStride);
  }
}

}  // namespace cs::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cs {
namespace {

HWY_EXPORT(transposeInSquares);

}  // namespace

void transposeWords(const std::byte* source, int64_t sourceStride, int64_t rows, int64_t columns,
                    std::byte* target, int64_t targetStride) {
  HWY_DYNAMIC_DISPATCH(transposeInSquares)(source, sourceStride, rows, columns, target,
                                           targetStride);
}

}  // namespace cs
#endif
