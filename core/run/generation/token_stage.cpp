#include "core/run/generation/token_stage.h"

#include <algorithm>
#include <utility>

#include "core/base/error.h"
#include "core/base/text.h"

namespace cs {
namespace {

using Kind = Feed::Kind;

constexpr std::pair<std::string_view, Kind> kUsualNames[] = {
    {"tokens", Kind::Tokens},
    {"input_ids", Kind::Tokens},
    {"embeddings", Kind::Embeddings},
    {"per_layer_embeddings", Kind::Embeddings},
    {"input_pos", Kind::Positions},
    {"position_ids", Kind::Positions},
    {"mask", Kind::Mask},
    {"attention_mask", Kind::Mask}};
constexpr std::pair<std::string_view, Kind> kSourceWords[] = {{"@tokens", Kind::Tokens},
                                                              {"@positions", Kind::Positions},
                                                              {"@mask", Kind::Mask},
                                                              {"@zeros", Kind::Zeros}};

std::optional<Kind> lookUp(std::span<const std::pair<std::string_view, Kind>> table,
                           std::string_view word) {
  const auto found = std::ranges::find(table, word, [](const auto& each) { return each.first; });
  return found == table.end() ? std::nullopt : std::optional(found->second);
}

/// Without the scope that TICO puts before it.
std::string nameOf(const Graph& graph, const EntryPoint::Port& port) {
  if (!port.alias.empty()) return port.alias;
  const std::string& name = graph.tensors[port.tensor].name;
  return name.starts_with("tico::") ? name.substr(name.find("::") + 2) : name;
}

/// The only one on which they differ.
std::optional<int64_t> differingAxis(const Shape& a, const Shape& b) {
  std::optional<int64_t> axis;
  for (int64_t i = 0; i < std::ssize(a) && a.size() == b.size(); ++i) {
    if (a[i] != b[i] && std::exchange(axis, i)) return std::nullopt;
  }
  return axis;
}

/// An operator that writes to a cache has a piece of it as another operand.
std::optional<int64_t> writtenAxis(const Graph& graph, TensorId cache) {
  for (const Node& node : graph.nodes) {
    if (std::ranges::count(node.inputs, cache) == 0) continue;
    for (const TensorId id : node.inputs) {
      if (!graph.hasTensor(id)) continue;
      const Shape& whole = graph.tensors[cache].type.shape;
      const Shape& piece = graph.tensors[id].type.shape;
      const std::optional<int64_t> axis = differingAxis(whole, piece);
      if (axis && whole.size() >= 3 && piece[*axis] < whole[*axis]) return axis;
    }
  }
  return std::nullopt;
}

class Pairing {
 public:
  Pairing(const Model& model, const std::string& signature, const GenerationRequest& request)
      : stage_{signature, entryPoint(model, signature)},
        graph_(model.graphs[stage_.entry.graph]),
        request_(request) {}

  TokenStage finish() && {
    for (const EntryPoint::Port& port : stage_.entry.inputs) stage_.feeds.push_back(feedFor(port));
    findWidth();
    for (const Feed& feed : stage_.feeds) checkFit(feed);
    findLogits();
    return std::move(stage_);
  }

 private:
  std::optional<size_t> findOutput(const std::string& name) const {
    const std::vector<EntryPoint::Port>& ports = stage_.entry.outputs;
    for (const bool byIndex : {false, true}) {
      for (size_t i = 0; i < ports.size(); ++i) {
        if (byIndex
                ? name == std::to_string(i)
                : name == nameOf(graph_, ports[i]) || name == graph_.tensors[ports[i].tensor].name)
          return i;
      }
    }
    return std::nullopt;
  }

  std::string listOutputs() const {
    std::vector<std::string> names;
    for (const EntryPoint::Port& port : stage_.entry.outputs)
      names.push_back(printable(nameOf(graph_, port)));
    return join(names);
  }

  Feed feedFor(const EntryPoint::Port& port) const {
    const Tensor& tensor = graph_.tensors[port.tensor];
    Feed feed{Kind::Carried, nameOf(graph_, port), tensor.type};
    requireSaneType(feed.type);
    const auto wire = std::ranges::find_if(request_.wires, [&](const Wire& each) {
      return matchesWildcards(feed.name, each.input) || tensor.name == each.input;
    });
    const bool isWired = wire != request_.wires.end();
    const std::string& source = isWired ? wire->source : feed.name;
    if (const auto kind = isWired ? lookUp(kSourceWords, source) : lookUp(kUsualNames, source)) {
      feed.kind = *kind;
      return feed;
    }
    const std::optional<size_t> output = findOutput(source);
    require(output.has_value(),
            "the input '{}' cannot be paired: no output is named '{}'. With --wire, give it one of "
            "{}, or else @tokens, @positions, @mask or @zeros",
            printable(feed.name), printable(source), listOutputs());
    feed.output = *output;
    const TensorType& given = graph_.tensors[stage_.entry.outputs[*output].tensor].type;
    requireSaneType(given);
    feed.slides = given.count() != feed.type.count();
    feed.tokenAxis = feed.slides ? differingAxis(feed.type.shape, given.shape)
                                 : writtenAxis(graph_, port.tensor);
    require(!feed.slides || feed.tokenAxis,
            "the input '{}' cannot be paired with the output '{}': it takes {}, and not {}",
            printable(feed.name), printable(source), formatType(feed.type), formatType(given));
    return feed;
  }

  void findWidth() {
    const Feed* tokens = stage_.find(Kind::Tokens);
    const Feed* embeddings = stage_.find(Kind::Embeddings);
    require(tokens || (embeddings && embeddings->type.rank() >= 2),
            "no input takes tokens; name one with --wire INPUT=@tokens");
    stage_.width = tokens ? tokens->type.count() : embeddings->type.dim(1);
    require(stage_.width > 0, "its input for tokens is empty");
  }

  void checkFit(const Feed& feed) const {
    const auto check = [&](bool holds, std::string_view what) {
      require(holds, "the input '{}' is {}, which cannot take {} of {}", printable(feed.name),
              formatType(feed.type), what, plural(stage_.width, "token"));
    };
    const bool isIntegers = isInteger(feed.type.dtype) && !feed.type.isQuantized();
    if (feed.kind == Kind::Tokens)
      check(isIntegers && feed.type.count() == stage_.width, "the ids");
    if (feed.kind == Kind::Positions)
      check(isIntegers && (feed.type.count() == stage_.width || feed.type.count() == 1),
            "the positions");
    if (feed.kind == Kind::Mask) check(feed.type.rank() > 0 && feed.type.count() > 0, "the mask");
  }

  void findLogits() {
    stage_.logits = findOutput(request_.logits.empty() ? "logits" : request_.logits);
    for (size_t i = 0; i < stage_.entry.outputs.size() && !stage_.logits; ++i) {
      const auto carriesIt = [&](const Feed& feed) {
        return feed.kind == Kind::Carried && feed.output == i;
      };
      if (request_.logits.empty() && std::ranges::none_of(stage_.feeds, carriesIt))
        stage_.logits = i;
    }
  }

  TokenStage stage_;
  const Graph& graph_;
  const GenerationRequest& request_;
};

}  // namespace

const Feed* TokenStage::find(Feed::Kind kind) const {
  const auto found = std::ranges::find(feeds, kind, &Feed::kind);
  return found == feeds.end() ? nullptr : &*found;
}

const Feed* TokenStage::findCarried(const std::string& name) const {
  const auto found = std::ranges::find(feeds, name, &Feed::name);
  return found == feeds.end() || found->kind != Kind::Carried ? nullptr : &*found;
}

TokenStage pairPorts(const Model& model, const std::string& signature,
                     const GenerationRequest& request) {
  const auto pair = [&] { return Pairing(model, signature, request).finish(); };
  return signature.empty() ? pair() : withContext("signature " + printable(signature), pair);
}

}  // namespace cs
