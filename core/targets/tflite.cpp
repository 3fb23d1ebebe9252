#include "core/targets/tflite.h"

#include <algorithm>

#include "core/targets/tflite_tables.h"

namespace cs::tflite {
namespace {

using namespace kernels;

constexpr std::string_view kBundledCustomOperators[] = {
    "TFLite_Detection_PostProcess", "AudioSpectrogram", "Mfcc", "NumericVerify"};
constexpr std::string_view kCustomOperatorsOfXnnpack[] = {
    "Convolution2DTransposeBias", "MaxPoolingWithArgmax2D", "MaxUnpooling2D",
    "odml.scaled_dot_product_attention"};

void checkCustom(const Node& node, Objections& objections) {
  if (node.customCode.starts_with("Flex")) {
    objections.expect(false, kWithoutFlex, "it is one of TensorFlow's own operators");
  } else if (std::ranges::count(kBundledCustomOperators, node.customCode) == 0) {
    const bool isDelegated = std::ranges::count(kCustomOperatorsOfXnnpack, node.customCode) > 0;
    objections.expect(false, isDelegated ? kReference | kOptimized : kAll,
                      "it is a custom operator, whose kernel the app would have to register");
  }
}

void checkVersion(Op code, int32_t version, Objections& objections) {
  const auto [oldest, newest, newestReference] = registeredVersions(code);
  objections.expect(version >= oldest, "it has version {}, where the kernel starts at {}", version,
                    oldest);
  for (const auto& [most, sets] : {std::pair(newest, kAll), {newestReference, kReference}}) {
    objections.expect(most > 0, sets, "there is no kernel for it");
    objections.expect(version <= most, sets, "it has version {}, where the kernel stops at {}",
                      version, most);
  }
}

}  // namespace

Objections objectionsTo(const OperatorUse& use, int32_t version) {
  Objections objections;
  const Node& node = use.node;
  for (const auto* ids : {&node.inputs, &node.outputs}) {
    for (const TensorId id : *ids) {
      if (const std::string flaw = id == kNoTensor ? "" : flawIn(use.tensor(id)); !flaw.empty())
        objections.expect(false, "'{}' {}", tensorLabel(use.around.graph(), id), flaw);
    }
  }
  if (node.code == Op::Custom) {
    checkCustom(node, objections);
  } else if (const KernelRow* row = findKernel(node.code)) {
    checkAgainst(*row, use, objections);
    checkVersion(node.code, version, objections);
  } else {
    objections.expect(false, "version 2.19 has no kernel for it");
  }
  return objections;
}

std::string flawIn(const Tensor& tensor) {
  const TensorType& type = tensor.type;
  if (typeSetOf(type) == types::kExotic)
    return fmt::format("is {}, which version 2.19 does not know", nameOf(type.dtype));
  if (tensor.isVariable && tensor.data) return "is a variable with stored values";
  if (tensor.lookupTable) return "is compressed for TFLite Micro";
  if (!type.quantization) return {};
  const Quantization& quantization = *type.quantization;
  if (std::holds_alternative<BlockQuantization>(quantization.details))
    return "is quantized in blocks, which version 2.19 does not read";
  const int64_t scales = std::ssize(quantization.scales);
  if (scales == 0) return {};
  if (std::ssize(quantization.zeroPoints) != scales) return "lacks a zero point for each scale";
  if (quantization.axis < 0 || (type.rank() > 0 && quantization.axis >= type.rank()))
    return fmt::format("is quantized along axis {}, which it lacks", quantization.axis);
  if (scales > 1 && type.rank() > 0 && scales != type.dim(quantization.axis))
    return "has neither one scale nor one for each channel";
  return {};
}

}  // namespace cs::tflite
