#include "core/diagnose/check/input_check.h"

#include <algorithm>
#include <array>
#include <bit>

#include "core/base/error.h"
#include "core/compute/encoding.h"
#include "core/compute/error_sums.h"
#include "core/compute/tensor_statistics.h"
#include "core/format/port_metadata.h"

namespace cs {
namespace {

/// No measurement is this small or large, whereas a quarter of all bit patterns are each.
constexpr float kTiny = 1e-20F;
constexpr float kHuge = 1e20F;
/// Another normalization passes the range by about its width, and raw pixels by a hundred.
constexpr double kWidthsOfAWarning = 0.5;
constexpr double kWidthsOfAFault = 2;
/// Data from 0 to 1, where 0 to 255 is expected, fills less of the range than this.
constexpr double kSliver = 0.01;
/// A tenth of the data's size, and a third.
constexpr double kNotableLossDb = 20;
constexpr double kRuinousLossDb = 10;

struct Oddness {
  Finding::Severity severity;
  std::string reason;
  std::vector<Finding::Figure> figures{};
};

float withBytesReversed(float number) {
  auto bytes = std::bit_cast<std::array<uint8_t, sizeof(float)>>(number);
  std::ranges::reverse(bytes);
  return std::bit_cast<float>(bytes);
}

std::optional<Oddness> checkBits(std::span<const float> numbers) {
  int64_t nonzero = 0;
  int64_t tiny = 0;
  int64_t subnormal = 0;
  bool isOrdinaryReversed = true;
  for (const float number : numbers) {
    if (number == 0) continue;
    ++nonzero;
    tiny += std::abs(number) < kTiny;
    subnormal += std::fpclassify(number) == FP_SUBNORMAL;
    const float reversed = std::abs(withBytesReversed(number));
    isOrdinaryReversed &= reversed == 0 || (reversed > kTiny && reversed < kHuge);
  }
  if (isOrdinaryReversed && 8 * tiny > nonzero) {
    return Oddness{
        Finding::Severity::Fault,
        "holds absurd numbers, which become ordinary when their bytes are reversed. The "
        "data is big-endian, as a Java ByteBuffer is by default: write it little-endian"};
  }
  if (2 * subnormal > nonzero) {
    return Oddness{Finding::Severity::Warning,
                   "holds mostly subnormal numbers, as when integers are read as floats. Check the "
                   "data's type and byte order"};
  }
  return std::nullopt;
}

struct Range {
  double low;
  double high;
};

/// For a picture, what normalization makes of pixels, and else the stated least and greatest.
std::optional<Range> rangeInMetadata(const Model& model, TensorRef input) try {
  const PortMetadata port = portMetadata(model, input);
  const bool isPicture = model.graphs[input.graph].tensors[input.tensor].type.rank() == 4;
  std::vector<double> ends;
  if (isPicture && !port.mean.empty() && !port.deviation.empty()) {
    for (size_t i = 0; i < std::max(port.mean.size(), port.deviation.size()); ++i) {
      for (const double pixel : {0, 255}) {
        ends.push_back((pixel - port.mean[i % port.mean.size()]) /
                       port.deviation[i % port.deviation.size()]);
      }
    }
  } else if (!port.min.empty() && !port.max.empty()) {
    ends = {std::ranges::min(port.min), std::ranges::max(port.max)};
  }
  if (ends.empty()) return std::nullopt;
  const auto [low, high] = std::ranges::minmax(ends);
  return low < high && std::isfinite(high - low) ? std::optional(Range{low, high}) : std::nullopt;
} catch (const Error&) {
  // Damaged metadata does not keep a model from running.
  return std::nullopt;
}

std::optional<Oddness> checkRange(const Value& value, Range stated) {
  const Statistics given = statisticsOf(value).whole;
  const double width = stated.high - stated.low;
  const double widthsOutside = std::max(stated.low - given.min, given.max - stated.high) / width;
  const bool isSliver = given.min < given.max && given.max - given.min < kSliver * width;
  if (!(widthsOutside > kWidthsOfAWarning) && !isSliver) return std::nullopt;
  return Oddness{
      faultIf(widthsOutside > kWidthsOfAFault),
      fmt::format("runs from {:.4g} to {:.4g}, where the model's metadata expects {:.4g} "
                  "to {:.4g}. Scale the data to that range",
                  given.min, given.max, stated.low, stated.high),
      {{"min", given.min},
       {"max", given.max},
       {"expected_min", stated.low},
       {"expected_max", stated.high}}};
}

std::optional<Oddness> checkClipping(const Value& value, const TensorType& type) {
  const ErrorSums loss = errorsByChannel(encodedAs(value, type), value, {})[0];
  if (loss.clipped == 0 || loss.sqnr() >= kNotableLossDb) return std::nullopt;
  const double share = static_cast<double>(loss.clipped) / static_cast<double>(loss.count);
  return Oddness{
      faultIf(loss.sqnr() < kRuinousLossDb),
      fmt::format(
          "cannot hold the data: its range clips {:.2g}% of the values, which leaves an "
          "SQNR of {:.1f} dB. Prepare the data as for calibration, or calibrate on data like this",
          100 * share, loss.sqnr()),
      {{"clipped", share}, {"sqnr_db", loss.sqnr()}}};
}

}  // namespace

std::optional<Finding> checkInput(const ModelFacts& facts, TensorRef input, const Value& value) {
  const std::span<const NodeId> readers = facts.topology(input.graph).readers(input.tensor);
  if (readers.empty() || !isFloat(value.dtype())) return std::nullopt;
  std::optional<Oddness> oddness;
  if (value.dtype() == DType::Float32) oddness = checkBits(value.as<float>());
  if (!oddness) {
    if (const std::optional<Range> stated = rangeInMetadata(facts.model(), input))
      oddness = checkRange(value, *stated);
  }
  const TensorType& type = facts.graph(input.graph).tensors[input.tensor].type;
  if (!oddness && type.isQuantized()) oddness = checkClipping(value, type);
  if (!oddness) return std::nullopt;
  return Finding{Finding::Kind::Input,
                 oddness->severity,
                 NodeRef{input.graph, readers[0]},
                 fmt::format("the input '{}' {}",
                             tensorLabel(facts.graph(input.graph), input.tensor), oddness->reason),
                 input.tensor,
                 std::move(oddness->figures)};
}

}  // namespace cs
