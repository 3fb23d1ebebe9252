// What the vector loops share. Highway includes each of their files once for every instruction set,
// and this header with it, which is why its guard toggles.

#include <cstring>

#include "core/compute/clamp.h"
#include "core/compute/quantized_vectors.h"

#if defined(CS_LANES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CS_LANES_INL
#undef CS_LANES_INL
#else
#define CS_LANES_INL
#endif

#include <hwy/highway.h>

/// For lambdas in vector code, which must be inlined and compiled for the same instruction set.
#define CS_LANES HWY_ATTR __attribute__((always_inline))

HWY_BEFORE_NAMESPACE();
namespace cs::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
using Tag = hn::ScalableTag<T>;
template <class T>
using Vector = hn::Vec<Tag<T>>;
template <class T>
constexpr int64_t kLanes = hn::MaxLanes(Tag<T>());

template <class T>
using SumOf = std::conditional_t<std::is_integral_v<T>, int32_t, T>;

using Floats = Vector<float>;
using Integers = Vector<int32_t>;

template <class T>
HWY_INLINE Vector<T> spread(T value) {
  return hn::Set(Tag<T>(), value);
}

/// Into the second-level cache. The address need not be valid.
HWY_INLINE void prefetch(uintptr_t address) {
  __builtin_prefetch(reinterpret_cast<const void*>(address), 0, 2);  // NOLINT(*-no-int-to-ptr)
}

/// A run that keeps its tensors writes to memory that is in no cache. That is handed out in order,
/// so what lies this far past a result is written soon, by this operator or the next.
HWY_INLINE void prefetchResults(const void* written) {
  prefetch(reinterpret_cast<uintptr_t>(written) + (16 << 10));
}

/// Loads and stores all lanes of a vector.
struct Whole {
  template <class D>
  HWY_INLINE hn::Vec<D> load(D d, const hn::TFromD<D>* from) const {
    return hn::LoadU(d, from);
  }
  template <class D>
  HWY_INLINE void store(hn::Vec<D> v, D d, hn::TFromD<D>* to) const {
    hn::StoreU(v, d, to);
  }
  HWY_INLINE Floats orElse(Floats v, Floats) const { return v; }
};

/// Loads and stores the first `count` lanes, and touches no memory past them. The rest load as 0.
struct Part {
  template <class D>
  static constexpr bool kIsMasked =
      HWY_TARGET <= HWY_AVX3 || (HWY_TARGET == HWY_AVX2 && sizeof(hn::TFromD<D>) >= 4);

  template <class D>
  HWY_INLINE hn::Vec<D> load(D d, const hn::TFromD<D>* from) const {
    if constexpr (kIsMasked<D>) {
      return hn::MaskedLoad(hn::FirstN(d, count), d, from);
    } else {
      hn::TFromD<D> lanes[hn::MaxLanes(D())] = {};
      std::memcpy(lanes, from, count * sizeof(*from));
      return hn::LoadU(d, lanes);
    }
  }
  template <class D>
  HWY_INLINE void store(hn::Vec<D> v, D d, hn::TFromD<D>* to) const {
    if constexpr (kIsMasked<D>) {
      hn::BlendedStore(v, hn::FirstN(d, count), d, to);
    } else {
      hn::TFromD<D> lanes[hn::MaxLanes(D())];
      hn::StoreU(v, d, lanes);
      std::memcpy(to, lanes, count * sizeof(*to));
    }
  }
  /// With `other` in the remaining lanes.
  HWY_INLINE Floats orElse(Floats v, Floats other) const {
    return hn::IfThenElse(hn::FirstN(Tag<float>(), count), v, other);
  }

  int64_t count;
};

/// Calls `action(first, lanes)` for each vector of T in `count` elements, with Whole or Part.
template <class T>
HWY_INLINE void forEachVector(int64_t count, const auto& action) {
  int64_t first = 0;
  for (; first + kLanes<T> <= count; first += kLanes<T>) action(first, Whole());
  if (kLanes<T> > 1 && first < count) action(first, Part{count - first});
}

/// A loop with no counter left at run time, so that arrays of vectors can live in registers.
template <int Count>
HWY_INLINE void unrolled(const auto& action) {
#pragma GCC unroll 24
  for (int i = 0; i < Count; ++i) action(i);
}

/// Elements in lanes of type Wide, which may be their own.
template <class Wide, class Stored>
HWY_INLINE Vector<Wide> loadAs(auto lanes, const Stored* from) {
  const auto stored = lanes.load(hn::Rebind<Stored, Tag<Wide>>(), from);
  if constexpr (std::is_same_v<Stored, Wide>) {
    return stored;
  } else {
    return hn::PromoteTo(Tag<Wide>(), stored);
  }
}

template <class T>
HWY_INLINE Vector<T> load(auto lanes, const T* from) {
  return lanes.load(Tag<T>(), from);
}

template <class T>
HWY_INLINE void store(auto lanes, Vector<T> v, T* to) {
  lanes.store(v, Tag<T>(), to);
}

/// As much of each lane as Stored holds.
template <class Stored>
HWY_INLINE void storeLowBits(auto lanes, Integers x, Stored* to) {
  using Bits = std::make_unsigned_t<Stored>;
  const hn::Rebind<Bits, Tag<int32_t>> narrow;
  if constexpr (sizeof(Stored) == 4) {
    lanes.store(hn::BitCast(narrow, x), narrow, reinterpret_cast<Bits*>(to));
  } else {
#if HWY_TARGET <= HWY_AVX3
    // Highway 1.0.3's TruncateTo picks the wrong bytes on AVX3_DL.
    hn::Vec<decltype(narrow)> bits;
    if constexpr (sizeof(Stored) == 1) bits.raw = _mm512_maskz_cvtepi32_epi8(0xFFFF, x.raw);
    if constexpr (sizeof(Stored) == 2) bits.raw = _mm512_maskz_cvtepi32_epi16(0xFFFF, x.raw);
#else
    const auto bits = hn::TruncateTo(narrow, hn::BitCast(Tag<uint32_t>(), x));
#endif
    lanes.store(bits, narrow, reinterpret_cast<Bits*>(to));
  }
}

HWY_INLINE Floats floatsOf(Integers x) { return hn::ConvertTo(Tag<float>(), x); }

/// 2^exponent, for an exponent from -126 to 127.
HWY_INLINE Floats powersOfTwo(Integers exponents) {
  return hn::BitCast(Tag<float>(), hn::ShiftLeft<23>(exponents + spread(127)));
}

/// Calls `action` with a zero of the type that stores integers of `dtype`.
HWY_INLINE void withStoredType(DType dtype, const auto& action) {
  if (dtype == DType::Int8) action(int8_t{});
  if (dtype == DType::Uint8) action(uint8_t{});
  if (dtype == DType::Int16) action(int16_t{});
  if (dtype == DType::Int32) action(int32_t{});
}

/// Clamp, in every lane.
struct LaneClamp {
  HWY_INLINE explicit LaneClamp(Clamp clamp)
      : lowest(spread(clamp.lowest)), highest(spread(clamp.highest)) {}

  HWY_INLINE Floats operator()(Floats x) const {
#if HWY_TARGET <= HWY_SSSE3
    // On x86, both give their second operand if one is NaN.
    return hn::Min(highest, hn::Max(lowest, x));
#else
    return hn::IfThenElse(x < lowest, lowest, hn::IfThenElse(x > highest, highest, x));
#endif
  }

  Floats lowest;
  Floats highest;
};

/// Narrowing, in every lane.
class LaneNarrowing {
 public:
  HWY_INLINE explicit LaneNarrowing(const Narrowing& narrowing)
      : lowest_(spread(narrowing.lowest - narrowing.zeroPoint)),
        highest_(spread(narrowing.highest - narrowing.zeroPoint)),
        zeroPoint_(spread(narrowing.zeroPoint)) {}

  template <class Stored>
  HWY_INLINE void store(auto lanes, Integers x, Stored* to) const {
    storeLowBits(lanes, hn::Min(hn::Max(x, lowest_), highest_) + zeroPoint_, to);
  }

 private:
  Integers lowest_;
  Integers highest_;
  Integers zeroPoint_;
};

/// rescale() of fixed_point.h, with a multiplier for each lane.
class LaneMultiplier {
 public:
  HWY_INLINE LaneMultiplier(Integers mantissas, Integers exponents)
      : mantissas_(mantissas),
        left_(shiftOf(exponents)),
        right_(shiftOf(hn::Neg(exponents))),
        half_(hn::ShiftRight<1>(hn::Shl(spread(1U), right_))) {}
  HWY_INLINE explicit LaneMultiplier(Multiplier multiplier)
      : LaneMultiplier(spread(multiplier.mantissa), spread(multiplier.exponent)) {}

  HWY_INLINE Integers operator()(Integers x) const {
    const Integers high = highProducts(signedOf(hn::Shl(bitsOf(x), left_)));
    const Integers size = signedOf(hn::Shr(bitsOf(hn::Abs(high)) + half_, right_));
    return hn::IfThenElse(high < spread(0), hn::Neg(size), size);
  }

 private:
  using Bits = Vector<uint32_t>;

  HWY_INLINE static Bits bitsOf(auto x) { return hn::BitCast(Tag<uint32_t>(), x); }
  HWY_INLINE static Integers signedOf(auto x) { return hn::BitCast(Tag<int32_t>(), x); }
  HWY_INLINE static Bits shiftOf(Integers count) {
    return bitsOf(hn::Min(hn::Max(count, spread(0)), spread(31)));
  }

  HWY_INLINE Integers highProducts(Integers x) const {
#if HWY_TARGET == HWY_SCALAR
    return spread(highProduct(hn::GetLane(x), hn::GetLane(mantissas_)));
#else
    const Tag<uint64_t> wide;
    const auto half = spread(uint64_t{1} << 30);
    const auto even = hn::BitCast(wide, hn::MulEven(x, mantissas_)) + half;
    const auto odd = hn::BitCast(wide, hn::MulEven(hn::DupOdd(x), hn::DupOdd(mantissas_))) + half;
    return hn::OddEven(signedOf(odd + odd), signedOf(hn::ShiftRight<31>(even)));
#endif
  }

  Integers mantissas_;
  Bits left_;
  Bits right_;
  Bits half_;
};

/// To the nearest integer, with ties to even. It saturates far outside any stored range.
HWY_INLINE Integers nearestIntegers(Floats x) {
  return hn::NearestInt(hn::Min(hn::Max(x, spread(-0x1p30F)), spread(0x1p30F)));
}

/// sums + a · b. A lane of integers holds two int16_t, and takes both their products.
template <class V>
HWY_INLINE V addProducts(V sums, V a, V b) {
  if constexpr (!std::is_same_v<V, Integers>) {
    return hn::MulAdd(a, b, sums);
  } else {
#if HWY_TARGET == HWY_AVX3_DL
    // Highway 1.0 has no operation for this, and its flags for the target omit the intrinsic.
    asm("vpdpwssd %2, %1, %0" : "+v"(sums.raw) : "v"(a.raw), "v"(b.raw));
    return sums;
#elif HWY_TARGET == HWY_SCALAR
    const auto low = [](V v) { return hn::ShiftRight<16>(hn::ShiftLeft<16>(v)); };
    return sums + low(a) * low(b) + hn::ShiftRight<16>(a) * hn::ShiftRight<16>(b);
#else
    const Tag<int16_t> pairs;
    V spill = spread(0);
    const V rest = hn::ReorderWidenMulAccumulate(Tag<int32_t>(), hn::BitCast(pairs, a),
                                                 hn::BitCast(pairs, b), spread(0), spill);
    return sums + hn::RearrangeToOddPlusEven(rest, spill);
#endif
  }
}

}  // namespace cs::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
