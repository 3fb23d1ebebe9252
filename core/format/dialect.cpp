#include "core/format/dialect.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/ir/options.gen.h"

namespace cs {
namespace {

constexpr int8_t kTfliteUint4 = 20;
/// Added to a code that the file's own dialect does not define, so that it is not taken for the
/// other dialect's type.
constexpr int kUndefined = 256;

bool isDefinedIn(Format format, int code) {
  if (format == Format::Circle) return code <= static_cast<int>(DType::Bfloat16);
  return code >= 0;
}

bool canStore(Format format, DType dtype) {
  return decodeDType(format, encodeDType(format, dtype)) == dtype;
}

std::string obstacleIn(Format format, const Tensor& tensor) {
  if (!canStore(format, tensor.type.dtype)) return "element type " + nameOf(tensor.type.dtype);
  if (format == Format::Tflite && tensor.compression != 0) return "compressed data";
  if (!tensor.type.quantization) return {};
  const auto& details = tensor.type.quantization->details;
  const auto* blocks = std::get_if<BlockQuantization>(&details);
  if (format == Format::Circle && blocks && blocks->isMultiAxis) return "multi-axis quantization";
  if (format == Format::Tflite && std::holds_alternative<MxQuantization>(details)) {
    return "MX quantization";
  }
  return {};
}

std::string obstacleIn(Format format, const Node& node) {
  if (node.code == kMissingOp) return "a missing operator code";
  if (format == Format::Circle) return {};
  if (static_cast<int>(node.code) < 0) return "operator " + operatorName(node);
  if (node.options.as<FullyConnectedOptions>().weightsFormat ==
      FullyConnectedOptionsWeightsFormat::Shuffled16X1Float32) {
    return "weights format SHUFFLED16x1FLOAT32";
  }
  return {};
}

}  // namespace

std::string_view fileIdentifier(Format format) {
  return format == Format::Circle ? "CIR0" : "TFL3";
}

std::optional<Format> formatOfContent(std::string_view head) {
  for (const Format format : {Format::Circle, Format::Tflite}) {
    if (head.size() >= 8 && head.substr(4, 4) == fileIdentifier(format)) return format;
  }
  return std::nullopt;
}

bool isBundlePath(const std::string& path) {
  return extensionOf(path) == ".litertlm" || extensionOf(path) == ".task";
}

Format formatOfPath(const std::string& path) {
  const std::string extension = extensionOf(path);
  require(extension == ".circle" || extension == ".tflite" || isBundlePath(path),
          "the name must end in .circle or .tflite, which picks the format");
  return extension == ".circle" ? Format::Circle : Format::Tflite;
}

DType decodeDType(Format format, int8_t code) {
  if (format == Format::Tflite && code == kTfliteUint4) return DType::Uint4;
  return static_cast<DType>(isDefinedIn(format, code) ? code : code + kUndefined);
}

int8_t encodeDType(Format format, DType dtype) {
  if (format == Format::Tflite && dtype == DType::Uint4) return kTfliteUint4;
  return static_cast<int8_t>(dtype);
}

std::vector<std::string> inexpressibleIn(Format format, const Model& model) {
  struct Places {
    std::string first;
    int64_t count = 0;
  };
  std::map<std::string, Places> obstacles;
  const auto note = [&](const std::string& obstacle, const auto& label) {
    if (obstacle.empty()) return;
    Places& places = obstacles[obstacle];
    if (places.count++ == 0) places.first = label();
  };
  for (int32_t g = 0; g < std::ssize(model.graphs); ++g) {
    const Graph& graph = model.graphs[g];
    for (TensorId id = 0; id < std::ssize(graph.tensors); ++id) {
      note(obstacleIn(format, graph.tensors[id]), [&] { return tensorLabel(graph, id); });
    }
    for (NodeId id = 0; id < std::ssize(graph.nodes); ++id) {
      note(obstacleIn(format, graph.nodes[id]), [&] { return nodeLabel(model, {g, id}); });
    }
    if (format == Format::Tflite && graph.dataFormat != 0) {
      note("the channels-first data format", [&] { return graphLabel(model, g); });
    }
  }
  std::vector<std::string> lines;
  for (const auto& [obstacle, places] : obstacles) {
    const std::string more = places.count > 1 ? fmt::format(" and {} more", places.count - 1) : "";
    lines.push_back(fmt::format("{}, in {}{}", obstacle, places.first, more));
  }
  return lines;
}

}  // namespace cs
