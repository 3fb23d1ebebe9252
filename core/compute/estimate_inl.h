// Exact fixed-point rescaling takes twice the instructions of a multiplication in float, and the
// two give the same 8 bits unless the real result is very near a half. So the loops estimate in
// float, and compute exactly only the rare vector that has such a lane.

#if defined(CS_ESTIMATE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CS_ESTIMATE_INL
#undef CS_ESTIMATE_INL
#else
#define CS_ESTIMATE_INL
#endif

#include "core/compute/lanes_inl.h"

HWY_BEFORE_NAMESPACE();
namespace cs::HWY_NAMESPACE {

/// Stores estimates of 8-bit results. An estimate is the real result plus `origin()`, which puts it
/// between 512 and 1024, where a float has 14 bits after the point and the byte just before it.
class ByteEstimates {
 public:
  static constexpr int kFractionBits = 14;

  /// An estimate must be off by less than `error`.
  HWY_INLINE ByteEstimates(const Narrowing& narrowing, double error)
      : clamp_({kBase + static_cast<float>(narrowing.lowest),
                kBase + static_cast<float>(narrowing.highest)}) {
    constexpr int32_t kOne = 1 << kFractionBits;
    int32_t doubt = 2;
    while (doubt < kOne && !(doubt > 2 * error * kOne)) doubt *= 2;
    // Adding half the doubt moves all doubtful fractions to just above zero.
    origin_ =
        kBase + static_cast<float>(narrowing.zeroPoint) + static_cast<float>(doubt) / kOne / 2;
    sureBits_ = spread(kOne - doubt);
  }

  static bool canStore(const Narrowing& narrowing) {
    return (narrowing.dtype == DType::Int8 || narrowing.dtype == DType::Uint8) &&
           narrowing.lowest <= narrowing.highest && narrowing.lowest - narrowing.zeroPoint > -256 &&
           narrowing.highest - narrowing.zeroPoint < 256;
  }

  HWY_INLINE float origin() const { return origin_; }

  /// Returns whether it is sure of every lane.
  HWY_INLINE bool store(auto lanes, Floats estimates, uint8_t* to) const {
    const Tag<int32_t> d;
    const Integers bits = hn::BitCast(d, clamp_(estimates));
    storeLowBits(lanes, hn::ShiftRight<kFractionBits>(bits), to);
#if HWY_TARGET <= HWY_AVX3
    return _mm512_testn_epi32_mask(bits.raw, sureBits_.raw) == 0;
#else
    return hn::AllFalse(d, hn::And(bits, sureBits_) == spread(0));
#endif
  }

 private:
  /// The half turns cutting off the fraction into rounding.
  static constexpr float kBase = 768.5F;

  LaneClamp clamp_;
  Integers sureBits_;
  float origin_;
};

}  // namespace cs::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
