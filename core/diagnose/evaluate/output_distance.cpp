#include "core/diagnose/evaluate/output_distance.h"

#include <algorithm>

#include "core/compute/real_reader.h"
#include "core/ir/convert.h"

namespace cs {
namespace {

constexpr size_t kTop = 5;

/// The largest first, and the lower index among equals.
std::vector<size_t> topIndicesOf(std::span<const float> numbers) {
  std::vector<size_t> top;
  for (size_t i = 0; i < numbers.size(); ++i) {
    if (top.size() == kTop && !(numbers[i] > numbers[top.back()])) continue;
    top.insert(std::ranges::find_if(top, [&](size_t other) { return numbers[i] > numbers[other]; }),
               i);
    top.resize(std::min(top.size(), kTop));
  }
  return top;
}

}  // namespace

OutputDistance OutputDistance::between(const Value& own, const Value& reference) {
  const Value first = dequantize(own);
  const Value second = dequantize(reference).reshaped(own.shape());
  const std::span<const float> a = first.as<float>();
  const std::span<const float> b = second.as<float>();
  OutputDistance distance{.records = 1, .errors = errorsByChannel(first, second, {})[0]};
  for (size_t i = 0; i < a.size(); ++i) distance.relativeErrors += std::abs((a[i] - b[i]) / a[i]);
  const auto [least, most] = std::ranges::minmax(a);
  distance.peakErrorShares = distance.errors.largest / (most - least);
  const std::vector<size_t> ours = topIndicesOf(a);
  const std::vector<size_t> theirs = topIndicesOf(b);
  distance.sharedOfTop1 = ours[0] == theirs[0] ? 1 : 0;
  for (const size_t index : ours)
    distance.sharedOfTop5 +=
        static_cast<double>(std::ranges::count(theirs, index)) / static_cast<double>(ours.size());
  return distance;
}

OutputDistance& OutputDistance::operator+=(const OutputDistance& other) {
  records += other.records;
  errors += other.errors;
  relativeErrors += other.relativeErrors;
  peakErrorShares += other.peakErrorShares;
  sharedOfTop1 += other.sharedOfTop1;
  sharedOfTop5 += other.sharedOfTop5;
  return *this;
}

std::vector<std::pair<std::string, double>> OutputDistance::measures() const {
  const double elements = errors.nonFinite > 0 ? NAN : static_cast<double>(errors.count);
  const auto all = static_cast<double>(records);
  return {{"mae", errors.absolute / elements}, {"mape", relativeErrors / elements},
          {"mpeir", peakErrorShares / all},    {"mse", errors.noise / elements},
          {"top1_match", sharedOfTop1 / all},  {"top5_match", sharedOfTop5 / all}};
}

std::vector<std::optional<size_t>> pairOutputs(const Graph& graph,
                                               const std::vector<Value>& outputs,
                                               const Graph& reference,
                                               const std::vector<Value>& theirs) {
  std::vector<std::optional<size_t>> partners(outputs.size());
  std::vector<bool> isTaken(theirs.size());
  for (const bool byName : {true, false}) {
    for (size_t i = 0; i < outputs.size(); ++i) {
      for (size_t j = 0; j < theirs.size() && !partners[i]; ++j) {
        if (isTaken[j] || outputs[i].count() != theirs[j].count() ||
            !isNumeric(outputs[i].dtype()) || !isNumeric(theirs[j].dtype()) ||
            (byName &&
             graph.tensors[graph.outputs[i]].name != reference.tensors[reference.outputs[j]].name))
          continue;
        partners[i] = j;
        isTaken[j] = true;
      }
    }
  }
  return partners;
}

}  // namespace cs
