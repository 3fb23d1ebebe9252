#include "core/firmware/resolver.h"

#include <cctype>

#include "core/base/error.h"
#include "core/base/sort_unique.h"
#include "core/base/text.h"

namespace cs {
namespace {

/// The calls that do not follow from the operator's name.
constexpr std::pair<std::string_view, std::string_view> kIrregular[] = {
    {"BATCH_MATMUL", "BatchMatMul"},
    {"CUMSUM", "CumSum"},
    {"PADV2", "PadV2"},
    {"UNIDIRECTIONAL_SEQUENCE_LSTM", "UnidirectionalSequenceLSTM"},
    {"CUSTOM:CIRCULAR_BUFFER", "CircularBuffer"},
    {"CUSTOM:TFLM_DECODE", "Decode"},
    {"CUSTOM:TFLite_Detection_PostProcess", "DetectionPostprocess"},
    {"CUSTOM:ethos-u", "EthosU"},
};

/// The custom operator "SignalRfft" is added by AddRfft.
constexpr std::string_view kSignalOperators[] = {"Delay",
                                                 "Energy",
                                                 "FftAutoScale",
                                                 "FilterBank",
                                                 "FilterBankLog",
                                                 "FilterBankSpectralSubtraction",
                                                 "FilterBankSquareRoot",
                                                 "Framer",
                                                 "Irfft",
                                                 "OverlapAdd",
                                                 "PCAN",
                                                 "Rfft",
                                                 "Stacker",
                                                 "Window"};

/// "MAX_POOL_2D" becomes "MaxPool2D".
std::string camelCase(std::string_view name) {
  std::string result;
  bool followsLetter = false;
  for (const unsigned char c : name) {
    if (c != '_') result += static_cast<char>(followsLetter ? std::tolower(c) : c);
    followsLetter = std::isalpha(c) != 0;
  }
  return result;
}

std::string spellingOf(const Node& node) {
  const std::string name = operatorName(node);
  for (const auto& [irregular, spelling] : kIrregular) {
    if (name == irregular) return std::string(spelling);
  }
  if (node.code != Op::Custom) return camelCase(name);
  for (const std::string_view spelling : kSignalOperators) {
    if (node.customCode == "Signal" + std::string(spelling)) return std::string(spelling);
  }
  fail("TFLite Micro's resolver does not have {}", printable(name));
}

}  // namespace

std::vector<std::string> resolverCalls(const Model& model) {
  std::vector<std::string> calls;
  for (const Graph& graph : model.graphs) {
    for (const Node& node : graph.nodes) calls.push_back("Add" + spellingOf(node));
  }
  sortUnique(calls);
  return calls;
}

}  // namespace cs
