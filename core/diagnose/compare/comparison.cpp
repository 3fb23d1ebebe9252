#include "core/diagnose/compare/comparison.h"

#include "core/base/error.h"
#include "core/base/text.h"

namespace cs {

std::string_view nameOf(Diagnosis outcome) {
  constexpr std::string_view kNames[] = {"rounding", "fault",   "encoding",
                                         "input",    "differs", "unknown"};
  return kNames[static_cast<size_t>(outcome)];
}

double ComparedTensor::localDb() const {
  const int64_t channel = account.channel >= 0 ? account.channel : TensorError::kWhole;
  return local.measure(Measure::Sqnr, channel).value_or(0);
}

std::optional<size_t> Comparison::rowOf(NodeId node) const {
  std::optional<size_t> first;
  for (size_t row = 0; row < tensors.size(); ++row) {
    if (tensors[row].node != node) continue;
    if (tensors[row].fault) return row;
    if (!first) first = row;
  }
  return first;
}

std::string Comparison::verdict() const {
  std::vector<std::string> sentences{distance, fmt::format("{}: {}.", headline, explanation)};
  sentences.insert(sentences.end(), caveats.begin(), caveats.end());
  return join(sentences, " ");
}

std::vector<std::string> Comparison::remarks() const {
  std::vector<std::string> sentences;
  if (!roundingHint.empty()) sentences.push_back(roundingHint);
  if (whatIf) sentences.push_back(whatIf->verdict);
  return sentences;
}

void requireTolerance(double db) {
  require(db >= OutputGap::kLeastDb && db <= kExactDb,
          "the tolerance must be from {} to {} dB; outputs below {} dB never pass",
          OutputGap::kLeastDb, kExactDb, OutputGap::kLeastDb);
}

}  // namespace cs
