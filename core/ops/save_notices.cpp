#include "core/ops/save_notices.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/format/dialect.h"
#include "core/ops/evaluation.h"

namespace cs {
namespace {

bool hasDynamicRangeWeights(const OpView& op) {
  bool hasFloatInput = false;
  bool hasByteWeights = false;
  for (int i = 0; i < op.inputCount(); ++i) {
    if (!op.has(i)) continue;
    const TensorType& type = op.input(i);
    hasFloatInput |= !op.isConstant(i) && type.dtype == DType::Float32;
    hasByteWeights |= op.isConstant(i) && type.quantization && isInteger(type.dtype) &&
                      elementSize(type.dtype) == 1;
  }
  return hasFloatInput && hasByteWeights;
}

bool computesInInt16(const OpView& op) {
  return op.outputCount() > 0 && op.output().dtype == DType::Int16 && op.output().isQuantized();
}

/// Where the two runtimes differ.
struct Convention {
  bool (*appliesTo)(const OpView&);
  std::string_view subject;
  std::string_view inCircle;
  std::string_view inTflite;
};

constexpr Convention kConventions[] = {
    {hasDynamicRangeWeights, "integer weights with float inputs", "run dequantized",
     "run with the inputs quantized"},
    {movesBetweenScales, "operators that move data to another scale", "rescale it",
     "copy the stored values"},
    {computesInInt16, "int16 operators", "round as ONE's do", "round as TFLite's do"},
};

bool anyOperator(const Model& model, bool (*holds)(const OpView&)) {
  for (const Graph& graph : model.graphs) {
    for (const Node& node : graph.nodes) {
      const auto exists = [&](TensorId id) { return graph.hasTensor(id); };
      if (!std::ranges::all_of(node.outputs, exists)) continue;
      std::vector<const TensorType*> types;
      for (const TensorId id : node.inputs) {
        types.push_back(exists(id) ? &graph.tensors[id].type : nullptr);
      }
      if (holds({model, graph, node, std::move(types), nullptr, model.format})) return true;
    }
  }
  return false;
}

}  // namespace

std::vector<std::string> saveNotices(const Model& model, const std::string& path) {
  const Format format = withContext(path, [&] { return formatOfPath(path); });
  std::vector<std::string> notices;
  if (!model.unknownFields.empty()) {
    notices.push_back("saving drops what is newer than this version of Circlescope: " +
                      join(model.unknownFields));
  }
  for (const Convention& convention : kConventions) {
    if (format == model.format || !anyOperator(model, convention.appliesTo)) continue;
    const bool toCircle = format == Format::Circle;
    notices.push_back(
        fmt::format("in a .{} file, {} {} by default; in .{} they {}", nameOf(format),
                    convention.subject, toCircle ? convention.inCircle : convention.inTflite,
                    nameOf(model.format), toCircle ? convention.inTflite : convention.inCircle));
  }
  return notices;
}

}  // namespace cs
