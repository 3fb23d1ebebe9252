#include "core/diagnose/compare/input_difference.h"

#include <algorithm>
#include <numeric>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/compute/error_sums.h"
#include "core/diagnose/match/alignment.h"
#include "core/ir/convert.h"

namespace cs {
namespace {

constexpr int64_t kMostColours = 4;
/// What is left when a difference is explained: about the rounding to 8 bits.
constexpr double kExplainedDb = 30;

Value mapped(const Value& reals, const std::function<float(float)>& change) {
  Value result = reals.clone();
  for (float& x : result.writable<float>()) x = change(x);
  return result;
}

/// The axis of a picture's colours, or the rank if there is none.
int64_t colourAxisOf(const Shape& shape) {
  const auto isColours = [](int64_t size) { return size >= 3 && size <= kMostColours; };
  const int64_t rank = std::ssize(shape);
  if (rank >= 3 && isColours(shape.back())) return rank - 1;
  return rank == 4 && isColours(shape[1]) ? 1 : rank;
}

/// The same numbers in another order.
std::vector<Preparation> rearrangements(const Value& reals) {
  const Shape& shape = reals.shape();
  std::vector<Preparation> ways;
  if (const int64_t axis = colourAxisOf(shape); axis < std::ssize(shape)) {
    const AxisSplit split = splitAt(shape, axis);
    Value swapped = reals.clone();
    for (int64_t outer = 0; outer < split.outer; ++outer) {
      float* first = swapped.writable<float>().data() + outer * split.size * split.inner;
      std::swap_ranges(first, first + split.inner, first + 2 * split.inner);
    }
    ways.push_back({"has its channels in the other order, as BGR for RGB", swapped});
  }
  const auto addReadAs = [&](const Ints& axes, const std::string& text) {
    ways.push_back({text, relaid(reals, shape, axes)});
    ways.push_back({text, relaid(reals, permuted(shape, axes), inverseOf(axes)).reshaped(shape)});
  };
  if (shape.size() == 4) {
    addReadAs({0, 3, 1, 2}, "has another layout, as NCHW for NHWC");
    addReadAs({0, 2, 1, 3}, "has its rows and columns exchanged");
  }
  if (shape.size() == 3) addReadAs({0, 2, 1}, "has its last two axes exchanged");
  return ways;
}

/// Mistakes in turning numbers into the bytes of the input's type.
std::vector<Preparation> miscasts(const Value& ours) {
  const Value reals = dequantize(ours);
  const int size = elementSize(ours.dtype());
  std::vector<Preparation> ways{
      {"was cast to whole numbers", mapped(reals, [](float x) { return std::trunc(x); })}};
  Value changed = ours.clone();
  const std::span<std::byte> bytes(changed.writableBytes(), changed.bytes().size());
  if (size > 1) {
    for (size_t at = 0; at < bytes.size(); at += size)
      std::ranges::reverse(bytes.subspan(at, size));
    ways.push_back({"has the other byte order", dequantize(changed)});
  } else {
    for (std::byte& each : bytes) each ^= std::byte{0x80};
    ways.push_back({"was cast between uint8 and int8 without a shift by 128", dequantize(changed)});
  }
  if (ours.type().isQuantized()) {
    ways.push_back({"was cast to its integer type without the scale and zero point",
                    dequantize({ours.type(), cast(reals, memoryType(ours.dtype())).bytes()})});
  }
  return ways;
}

struct Line {
  double gain;
  double offset;
  /// The share of the spread that it leaves unexplained.
  double rest;
};

Line fitLine(std::span<const float> x, std::span<const float> y, size_t first, size_t stride) {
  double count = 0;
  double sumX = 0;
  double sumY = 0;
  double xx = 0;
  double xy = 0;
  double yy = 0;
  for (size_t i = first; i < x.size(); i += stride, ++count) {
    sumX += x[i];
    sumY += y[i];
    xx += double{x[i]} * x[i];
    xy += double{x[i]} * y[i];
    yy += double{y[i]} * y[i];
  }
  const double shared = xy - sumX * sumY / count;
  const double gain = shared / (xx - sumX * sumX / count);
  return {gain, (sumY - gain * sumX) / count, 1 - gain * shared / (yy - sumY * sumY / count)};
}

/// "0.5 x + 0.5", for all colours or for each. Empty if there is no such rule.
std::string scalingBetween(const Value& ours, const Value& theirs) {
  const Shape& shape = ours.shape();
  const bool hasColours = colourAxisOf(shape) == std::ssize(shape) - 1;
  for (const int64_t colours : {int64_t{1}, hasColours ? shape.back() : 1}) {
    std::vector<std::string> rules;
    for (int64_t colour = 0; colour < colours; ++colour) {
      const Line line = fitLine(ours.as<float>(), theirs.as<float>(), colour, colours);
      if (!(line.rest < std::pow(10, -kExplainedDb / 10))) break;
      const double offset = std::abs(line.offset) < 1e-3 * std::abs(line.gain) ? 0 : line.offset;
      rules.push_back(offset == 0 ? fmt::format("{:.4g} x", line.gain)
                                  : fmt::format("{:.4g} x {} {:.4g}", line.gain,
                                                offset < 0 ? "−" : "+", std::abs(offset)));
    }
    if (std::ssize(rules) == colours) return join(rules);
  }
  return {};
}

double sqnrOf(const Value& own, const Value& reference) {
  return errorsByChannel(own, reference, {})[0].sqnr();
}

}  // namespace

std::string describeInputDifference(const Value& ours, const Value& theirs) {
  const Value reals = dequantize(ours);
  const Value wanted = dequantize(theirs);
  const double plainDb = sqnrOf(reals, wanted);
  std::vector<Preparation> orders = rearrangements(reals);
  for (const std::vector<Preparation>& ways : {orders, miscasts(ours)}) {
    for (const Preparation& way : ways) {
      if (identical(way.reals, wanted) ||
          sqnrOf(way.reals, wanted) >= std::max(kExplainedDb, plainDb + kExplainedDb / 3))
        return way.text;
    }
  }
  orders.insert(orders.begin(), {"", reals});
  for (const Preparation& order : orders) {
    const std::string scaling = scalingBetween(order.reals, wanted);
    if (scaling.empty() || scaling == "1 x") continue;
    return fmt::format("{}{}has another scale and offset: {} where the model has x", order.text,
                       order.text.empty() ? "" : ", and ", scaling);
  }
  return fmt::format("differs from the model's, with an SQNR of {:.1f} dB", plainDb);
}

std::vector<Preparation> otherPreparations(const Value& reals) {
  struct Range {
    float low;
    float high;
  };
  constexpr Range kUsualRanges[] = {{0, 1}, {-1, 1}, {0, 255}};
  std::vector<Preparation> ways = rearrangements(reals);
  if (reals.count() == 0) return ways;
  const auto [least, most] = std::ranges::minmax(reals.as<float>());
  const Range* own = std::ranges::find_if(kUsualRanges, [least = least, most = most](Range range) {
    return least >= range.low && most <= range.high;
  });
  for (const Range& other : kUsualRanges) {
    if (own == std::end(kUsualRanges) || &other == own) continue;
    const float gain = (other.high - other.low) / (own->high - own->low);
    ways.push_back({fmt::format("is scaled to go from {} to {}, and not from {} to {}", other.low,
                                other.high, own->low, own->high),
                    mapped(reals, [&](float x) { return (x - own->low) * gain + other.low; })});
  }
  return ways;
}

}  // namespace cs
