#include "core/diagnose/match/likeness.h"

#include <algorithm>
#include <cmath>

#include "core/compute/real_reader.h"
#include "core/diagnose/match/alignment.h"

namespace cs {
namespace {

constexpr int64_t kSamples = 256;
/// A prime, so that samples fall in step with no axis.
constexpr int64_t kSampleStride = 2'654'435'761;

/// The elements that lie at the sampled places of `shape`, when `value` is laid out as `axes` says.
std::vector<float> sampleOf(const Value& value, const Shape& shape, const Ints& axes) {
  // Masks, infinities and NaN would drown all else.
  constexpr double kHuge = 1e8;
  const Ints strides = stridesInReference(shape, axes);
  const RealReader reals(value);
  const int64_t count = value.count();
  std::vector<float> numbers(std::min(count, kSamples));
  for (int64_t i = 0; i < std::ssize(numbers); ++i) {
    const int64_t position = count <= kSamples ? i : i * kSampleStride % count;
    int64_t offset = axes.empty() ? position : 0;
    for (int64_t axis = std::ssize(axes) - 1, rest = position; axis >= 0; --axis) {
      offset += rest % shape[axis] * strides[axis];
      rest /= shape[axis];
    }
    const double real = reals.at(offset);
    numbers[i] = real > -kHuge && real < kHuge * kHuge ? static_cast<float>(real) : 0;
  }
  return numbers;
}

double ratioInDb(double signal, double noise) {
  return noise <= 0 ? Likeness::kMostDb
                    : std::clamp(10 * std::log10(signal / noise), 0.0, Likeness::kMostDb);
}

Likeness between(const std::vector<float>& own, const std::vector<float>& stored, float scale,
                 float zero) {
  const auto count = static_cast<double>(own.size());
  // Measured from the first pair, constant tensors have no spread at all.
  const double firstX = own[0];
  const double firstY = (stored[0] - zero) * scale;
  double sumX = 0;
  double sumY = 0;
  double xx = 0;
  double yy = 0;
  double xy = 0;
  double signal = 0;
  double noise = 0;
  for (size_t i = 0; i < own.size(); ++i) {
    const double wanted = (stored[i] - zero) * scale;
    const double x = own[i] - firstX;
    const double y = wanted - firstY;
    sumX += x;
    sumY += y;
    xx += x * x;
    yy += y * y;
    xy += x * y;
    signal += wanted * wanted;
    noise += (own[i] - wanted) * (own[i] - wanted);
  }
  const double spreads = (xx - sumX * sumX / count) * (yy - sumY * sumY / count);
  const double shared = xy - sumX * sumY / count;
  // A line runs through any two points.
  const bool hasSpread = spreads > 0 && own.size() > 2;
  return {.sqnrDb = ratioInDb(signal, noise),
          .correlationDb = hasSpread ? ratioInDb(spreads, spreads - shared * shared) : 0,
          .samples = std::ssize(own)};
}

Shape squeezed(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

std::optional<Likeness> likenessOfExcerpt(const Value& own, const ReferenceTensor& reference) {
  const std::optional<Alignment> alignment = alignExcerpt(own, reference);
  if (!alignment) return std::nullopt;
  const Value ours = excerptOf(own, *alignment);
  Likeness likeness =
      between(sampleOf(ours, ours.shape(), {}),
              sampleOf(alignedWith(own.type(), reference, *alignment), ours.shape(), {}), 1, 0);
  likeness.alignment = *alignment;
  return likeness;
}

}  // namespace

double Likeness::db() const { return (sqnrDb + correlationDb) / 2; }

bool Likeness::isTelling() const {
  // Unrelated samples of n numbers reach c dB about once in 10^(c(n-2)/20) tries. Neighbouring
  // layers are never quite unrelated.
  constexpr double kOneInAThousand = 60;
  constexpr double kNeighboursDb = 6;
  return correlationDb >= kNeighboursDb &&
         correlationDb * static_cast<double>(samples - 2) >= kOneInAThousand && samples > 3;
}

const LikenessMeter::Sampled& LikenessMeter::sampledFor(const TensorType& own, int32_t index) {
  std::vector<Sampled>& known = sampled_[index];
  const auto found = std::ranges::find_if(known, [&](const Sampled& each) {
    return each.shape == own.shape && each.dtype == own.dtype &&
           each.isQuantized == own.isQuantized();
  });
  if (found != known.end() && !own.isPerChannel()) return *found;
  Sampled& sampled = known.emplace_back(Sampled{own.shape, own.dtype, own.isQuantized()});
  Value typed = typedLike(tensors_[index], own);
  if (!typed) return sampled;
  sampled.areStored = typed.type().isQuantized() && !own.isPerChannel() &&
                      !tensors_[index].value.type().isQuantized();
  if (sampled.areStored) typed = asStored(typed);
  sampled.theirShape = typed.shape();
  for (const Ints& axes : layoutsFitting(own.shape, typed.shape()))
    sampled.layouts.push_back({axes, sampleOf(typed, own.shape, axes)});
  return sampled;
}

std::optional<Likeness> LikenessMeter::measure(const Value& own, int32_t index) {
  // Another layout must be clearly better than the plain one.
  constexpr double kClearlyDb = 0.3;
  if (!own) return std::nullopt;
  const Sampled& theirs = sampledFor(own.type(), index);
  if (theirs.layouts.empty()) return likenessOfExcerpt(own, tensors_[index]);
  if (own_.sharedType() != own.sharedType() || own_.bytes().data() != own.bytes().data()) {
    own_ = own;
    ownNumbers_ = sampleOf(own, own.shape(), {});
  }
  const float scale = theirs.areStored ? own.type().scale() : 1;
  const auto zero = static_cast<float>(theirs.areStored ? own.type().zeroPoint() : 0);
  std::optional<Likeness> best;
  for (const Layout& layout : theirs.layouts) {
    const Likeness tried = between(ownNumbers_, layout.numbers, scale, zero);
    if (best && tried.db() <= best->db() + kClearlyDb) continue;
    best = tried;
    best->alignment.axes = layout.axes;
  }
  const auto usual =
      std::ranges::find(theirs.layouts, usualLayouts_[own.type().rank()], &Layout::axes);
  if (!best->isTelling() && usual != theirs.layouts.end() && usual->axes != best->alignment.axes) {
    best = between(ownNumbers_, usual->numbers, scale, zero);
    best->alignment.axes = usual->axes;
  }
  const Ints& axes = best->alignment.axes;
  const Shape ours = axes.empty() ? own.shape() : permuted(own.shape(), axes);
  best->hasExactShape = ours == theirs.theirShape;
  best->hasShape = best->hasExactShape || tensors_[index].form != ReferenceTensor::Form::Array ||
                   theirs.theirShape.size() == 1 || squeezed(ours) == squeezed(theirs.theirShape);
  return best;
}

std::optional<Likeness> likenessOf(const Value& own, const ReferenceTensor& reference) {
  const std::vector<ReferenceTensor> one{reference};
  return LikenessMeter(one).measure(own, 0);
}

}  // namespace cs
