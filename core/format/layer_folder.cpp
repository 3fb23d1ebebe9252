#include "core/format/layer_folder.h"

#include <algorithm>
#include <filesystem>
#include <optional>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/format/model_file.h"

namespace cs {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kVariants[] = {"q", "f32"};
constexpr std::string_view kStages[] = {"decode", "prefill"};

fs::path fileOf(const fs::path& folder, std::string_view part, std::string_view variant) {
  return folder / fmt::format("{}.{}.circle", part, variant);
}

std::string layerName(std::string_view stage, int64_t index) {
  return fmt::format("decoder_layer_{}_{}", stage, index);
}

bool isThere(const fs::path& file) {
  std::error_code ignored;
  return fs::is_regular_file(file, ignored);
}

bool hasLayers(const fs::path& folder, std::string_view variant) {
  return std::ranges::any_of(kStages, [&](std::string_view stage) {
    return isThere(fileOf(folder, layerName(stage, 0), variant));
  });
}

/// Without the scope that TICO puts before it.
std::string shortName(const Tensor& tensor) {
  const size_t mark = tensor.name.rfind("::");
  return mark == std::string::npos ? tensor.name : tensor.name.substr(mark + 2);
}

void requireChainable(const Model& part) {
  require(part.graphs.size() == 1, "it has subgraphs, which a chain cannot hold");
  const Graph& graph = part.graphs[0];
  require(!graph.inputs.empty() && !graph.outputs.empty(), "it lacks an input or an output");
  for (const std::vector<TensorId>* ports : {&graph.inputs, &graph.outputs}) {
    for (const TensorId id : *ports) require(graph.hasTensor(id), "its port {} does not exist", id);
  }
}

/// Each part's first output is the next one's first input.
class Chain {
 public:
  explicit Chain(std::string_view key)
      : graph_{.name = std::string(key)}, signature_{graph_.name} {}

  bool canFeed(const Graph& part) const {
    return last_ == kNoTensor || graph_.tensors[last_].hasUnknownDimension() ||
           fitsShape(graph_.tensors[last_].type.shape,
                     part.tensors[part.inputs[0]].shapeWithUnknowns());
  }

  void add(const Graph& part, const std::string& scope) {
    require(canFeed(part), "it takes {}, where the part before it gives {}",
            formatType(part.tensors[part.inputs[0]].type),
            last_ == kNoTensor ? "" : formatType(graph_.tensors[last_].type));
    std::vector<TensorId> ids(part.tensors.size(), kNoTensor);
    for (const TensorId id : part.inputs)
      ids[id] = id == part.inputs[0] && last_ != kNoTensor ? handedOn(part.tensors[id], scope)
                                                           : inputFor(part.tensors[id], scope);
    const size_t first = graph_.tensors.size();
    for (size_t id = 0; id < ids.size(); ++id) {
      if (ids[id] == kNoTensor) ids[id] = addTensor(part.tensors[id], scope);
    }
    const auto move = [&](TensorId& id) {
      require(id == kNoTensor || part.hasTensor(id), "it names tensor {}, which it lacks", id);
      if (id != kNoTensor) id = ids[id];
    };
    for (Tensor& tensor : std::span(graph_.tensors).subspan(first)) {
      if (!tensor.type.quantization) continue;
      Quantization moved = *tensor.type.quantization;
      auto* blocks = std::get_if<BlockQuantization>(&moved.details);
      if (!blocks) continue;
      move(blocks->scales);
      move(blocks->zeroPoints);
      tensor.type.quantization = std::make_shared<Quantization>(std::move(moved));
    }
    for (Node node : part.nodes) {
      for (std::vector<TensorId>* operands : {&node.inputs, &node.outputs, &node.intermediates})
        std::ranges::for_each(*operands, move);
      node.origins.clear();
      graph_.nodes.push_back(std::move(node));
    }
    last_ = ids[part.outputs[0]];
    for (size_t i = 1; i < part.outputs.size(); ++i)
      signature_.outputs.push_back({fmt::format("{}/output_{}", scope, i), ids[part.outputs[i]]});
  }

  void addTo(Model& model, const std::string& result) && {
    signature_.outputs.insert(signature_.outputs.begin(), {result, last_});
    for (const Signature::Entry& port : signature_.inputs) graph_.inputs.push_back(port.tensor);
    for (const Signature::Entry& port : signature_.outputs) graph_.outputs.push_back(port.tensor);
    signature_.graph = static_cast<int32_t>(model.graphs.size());
    model.graphs.push_back(std::move(graph_));
    model.signatures.push_back(std::move(signature_));
  }

 private:
  TensorId addTensor(Tensor tensor, const std::string& scope) {
    if (!scope.empty()) tensor.name = scope + "/" + tensor.name;
    graph_.tensors.push_back(std::move(tensor));
    return static_cast<TensorId>(graph_.tensors.size() - 1);
  }

  /// Files that were quantized one by one may not agree on the scale between them.
  TensorId handedOn(const Tensor& wanted, const std::string& scope) {
    if (sameEncoding(graph_.tensors[last_].type, wanted.type)) return last_;
    const TensorId id = addTensor(wanted, scope);
    graph_.nodes.push_back({.code = wanted.type.isQuantized() ? Op::Quantize : Op::Dequantize,
                            .inputs = {last_},
                            .outputs = {id}});
    return id;
  }

  /// Layers share a mask and the like, where they store it alike, but no cache.
  TensorId inputFor(Tensor tensor, const std::string& scope) {
    tensor.name = shortName(tensor);
    const auto same = std::ranges::find(signature_.inputs, tensor.name, &Signature::Entry::name);
    const bool isFirst = same == signature_.inputs.end();
    if (!isFirst && graph_.tensors[same->tensor].type.shape == tensor.type.shape &&
        sameEncoding(graph_.tensors[same->tensor].type, tensor.type))
      return same->tensor;
    const bool isShared = isFirst && !tensor.name.starts_with("past_");
    const TensorId id = addTensor(std::move(tensor), isShared ? "" : scope);
    signature_.inputs.push_back({graph_.tensors[id].name, id});
    return id;
  }

  Graph graph_;
  Signature signature_;
  TensorId last_ = kNoTensor;
};

/// An embedding takes any number of tokens, and the layer after it only one.
Graph withTokensFor(Graph embedding, const Graph& layer) {
  Tensor& tokens = embedding.tensors[embedding.inputs[0]];
  const Shape& hidden = layer.tensors[layer.inputs[0]].type.shape;
  if (tokens.hasUnknownDimension() && tokens.type.rank() + 1 == std::ssize(hidden)) {
    tokens.type.shape = subShape(hidden, 0, tokens.type.rank());
    tokens.signature.clear();
  }
  return embedding;
}

}  // namespace

bool isLayerFolder(const std::string& path) {
  return std::ranges::any_of(kVariants,
                             [&](std::string_view variant) { return hasLayers(path, variant); });
}

Model loadLayerFolder(const std::string& path, std::string variant, const std::stop_token& stop) {
  if (variant.empty()) variant = hasLayers(path, kVariants[0]) ? kVariants[0] : kVariants[1];
  require(hasLayers(path, variant), "the folder has no layers that end in .{}.circle",
          printable(variant));
  Model model{.description = "A chain of TICO's layers"};
  const auto load = [&](std::string_view part) -> std::optional<Graph> {
    const fs::path file = fileOf(path, part, variant);
    if (!isThere(file)) return std::nullopt;
    Model loaded = loadModel(file, stop);
    withContext(file.filename().string(), [&] { requireChainable(loaded); });
    model.file.size += loaded.file.size;
    model.file.externalFiles.push_back(fs::absolute(file));
    return std::move(loaded.graphs[0]);
  };
  const std::optional<Graph> embedding = load("token_embedding");
  const std::optional<Graph> head = load("lm_head");
  for (const std::string_view stage : kStages) {
    Chain chain(stage);
    int64_t count = 0;
    for (; const std::optional<Graph> layer = load(layerName(stage, count)); ++count) {
      if (count == 0 && embedding) chain.add(withTokensFor(*embedding, *layer), "token_embedding");
      withContext(layerName(stage, count),
                  [&] { chain.add(*layer, fmt::format("layer_{}", count)); });
    }
    require(!isThere(fileOf(path, layerName(stage, count + 1), variant)), "{} is missing",
            fileOf("", layerName(stage, count), variant).string());
    const bool hasHead = count > 0 && head && chain.canFeed(*head);
    if (hasHead) chain.add(*head, "lm_head");
    if (count > 0) std::move(chain).addTo(model, hasHead ? "logits" : "hidden_states");
  }
  model.file.holdsMore = true;
  return model;
}

}  // namespace cs
