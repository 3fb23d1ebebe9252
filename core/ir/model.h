#pragma once

#include <map>

#include "core/base/bytes.h"
#include "core/ir/node.h"

namespace cs {

struct Bundle;

enum class Format : uint8_t { Circle, Tflite };

/// "circle" or "tflite": the extension, and the prefix of an operator's full name.
inline std::string_view nameOf(Format format) {
  return format == Format::Circle ? "circle" : "tflite";
}

struct Graph {
  std::string name{};
  std::vector<Tensor> tensors{};
  /// In the file's order, which need not be an order of execution.
  std::vector<Node> nodes{};
  std::vector<TensorId> inputs{};
  std::vector<TensorId> outputs{};
  int32_t debugMetadata = -1;
  /// Circle's retired data format. It changes nothing about how the graph runs.
  int8_t dataFormat = 0;

  bool hasTensor(TensorId id) const { return id >= 0 && id < std::ssize(tensors); }
};

struct Signature {
  struct Entry {
    std::string name;
    TensorId tensor;
  };
  std::string key{};
  int32_t graph = 0;
  std::vector<Entry> inputs{};
  std::vector<Entry> outputs{};
  std::string tag{};
};

struct Metadata {
  std::string name;
  /// Null if the entry has no data.
  std::shared_ptr<const Buffer> data;
};

/// The file that a model was read from.
struct SourceFile {
  /// Absolute. Empty for a model that was made in memory.
  std::string path{};
  int64_t size = 0;
  /// Whether the model is only a part of it, as of a bundle or of C source.
  bool holdsMore = false;
  /// The files beside it that hold its data.
  std::vector<std::string> externalFiles{};
  /// The stretches after the FlatBuffer that nothing known points at. Long ones may be padding.
  std::vector<std::shared_ptr<const Buffer>> strayBytes{};
  /// Null unless the model is that section of a language model's bundle.
  std::shared_ptr<const Bundle> bundle{};
  size_t section = 0;
};

/// Copying a model copies the graphs and shares the weights.
struct Model {
  Format format = Format::Circle;
  uint32_t version = 3;
  std::string description{};
  std::vector<Graph> graphs{};
  std::vector<Signature> signatures{};
  std::vector<Metadata> metadata{};
  /// The unnamed metadata of early files.
  std::vector<std::shared_ptr<const Buffer>> unnamedMetadata{};
  /// The zip archive at the end of the file: labels, vocabularies.
  std::vector<NamedBytes> packedFiles{};
  /// The names of the operators that Node::origins refer to.
  std::map<uint32_t, std::string> sources{};

  /// What the file holds that is newer than our schema, and that a save would drop.
  std::vector<std::string> unknownFields{};
  /// Oddities that the reader met.
  std::vector<std::string> readWarnings{};
  SourceFile file{};

  bool hasGraph(int64_t index) const { return index >= 0 && index < std::ssize(graphs); }
  const Metadata* findMetadata(std::string_view name) const;
};

using ModelPtr = std::shared_ptr<const Model>;

struct NodeRef {
  int32_t graph = 0;
  NodeId node = kNoNode;
  auto operator<=>(const NodeRef&) const = default;
};

struct TensorRef {
  int32_t graph = 0;
  TensorId tensor = kNoTensor;
  auto operator<=>(const TensorRef&) const = default;
};

/// The tensor's name, or "tensor 7" if it has none.
std::string tensorLabel(const Graph& graph, TensorId id);
/// What a signature calls an input or an output of the model's graph. May be empty.
std::string_view portName(const Model& model, const Graph& graph, TensorId id);
/// That, or else the tensor's label.
std::string portLabel(const Model& model, const Graph& graph, TensorId id);
/// The graph's name, or "main" or "subgraph 2" if it has none.
std::string graphLabel(const Model& model, int64_t graph);
/// "operator 3 (CONV_2D)", with "of subgraph 1" outside subgraph 0.
std::string nodeLabel(const Model& model, NodeRef node);
/// The name of the node's first output, which is what ONE calls the operator. May be empty.
std::string_view nodeName(const Graph& graph, const Node& node);

/// The operator of subgraph 0 with this index, or with an output of this name. Throws if none.
NodeRef findOperator(const Model& model, const std::string& indexOrName);

}  // namespace cs
