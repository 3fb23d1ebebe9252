#include "core/run/generation/attention_maps.h"

#include <algorithm>
#include <numeric>

#include "core/ir/convert.h"
#include "core/ops/kit/attention_scores.h"
#include "core/run/generation/generation.h"
#include "core/run/replay.h"

namespace cs {
namespace {

struct Layer {
  NodeRef node;
  /// How many calls of its subgraph come before this one in a turn.
  int64_t call;
};

bool attends(const Graph& graph, const Node& node) {
  if (!graph.hasTensor(node.output())) return false;
  return node.isCustom(kCustomAttention) ||
         (node.code == Op::Softmax && graph.tensors[node.output()].type.rank() >= 3);
}

std::vector<Layer> layersOf(const LanguageModel& language, const TokenStage& stage) {
  const Model& model = *language.model();
  std::vector<Layer> layers;
  std::map<int64_t, int64_t> calls;
  const auto consider = [&](NodeRef ref, int64_t call) {
    const Graph& graph = model.graphs[ref.graph];
    const Node& node = graph.nodes[ref.node];
    if (attends(graph, node) && (node.code != Op::Softmax ||
                                 graph.tensors[node.output()].type.dim(-1) == language.capacity()))
      layers.push_back({ref, call});
  };
  const Graph& entry = model.graphs[stage.entry.graph];
  for (NodeId id = 0; id < std::ssize(entry.nodes); ++id) {
    consider({stage.entry.graph, id}, 0);
    if (entry.nodes[id].code != Op::StablehloComposite) continue;
    for (const auto& [role, graph] : subgraphsOf(entry.nodes[id])) {
      for (NodeId inner = 0; model.hasGraph(graph) && inner < std::ssize(model.graphs[graph].nodes);
           ++inner)
        consider({static_cast<int32_t>(graph), inner}, calls[graph]);
      ++calls[graph];
    }
  }
  return layers;
}

/// What the operator gave at that step, as real numbers. May be empty.
Value scoresAt(const Replay& replay, const Model& model, int64_t step) {
  const NodeRef ref = replay.timeline()[step].node;
  const Node& node = model.graphs[ref.graph].nodes[ref.node];
  const auto kept = [&](TensorId id) {
    const Value value = replay.keptValue({ref.graph, id}, step + 1);
    return value ? dequantize(value) : value;
  };
  if (node.code == Op::Softmax) return kept(node.output());
  const Value query = kept(node.input(0));
  const Value key = kept(node.input(1));
  const Value mask = kept(node.input(3));
  return query && key && mask ? attentionScores(node, query, key, mask) : Value();
}

void drawTurn(const LanguageModel& language, const Turn& turn, const Value& scores, Value& map) {
  const int64_t length = scores.type().dim(-1);
  const int64_t width = turn.stage->width;
  const int64_t heads = scores.count() / length / width;
  const int64_t tokens = map.shape()[1];
  const int64_t first = language.rereads() ? 0 : turn.first;
  const int64_t skipped = language.slides() ? std::max<int64_t>(length - turn.end, 0) : 0;
  for (int64_t head = 0; head < std::min(heads, map.shape()[0]); ++head) {
    for (int64_t token = first; token < std::min(turn.end, tokens); ++token) {
      float* row = &map.writable<float>()[(head * tokens + token) * tokens];
      std::fill_n(row, tokens, 0);
      std::copy_n(&scores.as<float>()[(head * width + token - first) * length + skipped],
                  std::min(tokens, length - skipped), row);
    }
  }
}

}  // namespace

int64_t attentionLayers(const LanguageModel& model) {
  return std::ssize(layersOf(model, model.decode()));
}

Value attentionMap(const Replay& replay, int64_t layer) {
  constexpr int64_t kMostTokens = 1024;
  const GenerationPtr& generation = replay.interpreter().generation();
  if (!generation || layer < 0) return {};
  const LanguageModel& language = generation->model();
  std::vector<Turn> turns;
  for (const auto& turn : generation->done()) turns.push_back(*turn);
  if (!generation->isOver()) turns.push_back(generation->turn());

  const int64_t tokens = std::min(turns.back().end, kMostTokens);
  std::map<const TokenStage*, std::vector<Layer>> layers;
  Value map;
  for (const Turn& turn : turns) {
    if (!layers.contains(turn.stage)) layers[turn.stage] = layersOf(language, *turn.stage);
    if (layer >= std::ssize(layers[turn.stage]) || turn.first >= tokens) continue;
    auto [node, call] = layers[turn.stage][layer];
    int64_t step = replay.timeline().firstStepOfToken(turn.first);
    const int64_t end = std::min(replay.timeline().firstStepOfToken(turn.end), replay.position());
    while (step < end && (replay.timeline()[step].node != node || call-- > 0)) ++step;
    const Value scores = step < end ? scoresAt(replay, *language.model(), step) : Value();
    if (!scores || scores.count() == 0) continue;
    if (!map) {
      const int64_t heads = scores.count() / scores.type().dim(-1) / turn.stage->width;
      map = Value::allocate({DType::Float32, {heads, tokens, tokens}});
      std::ranges::fill(map.writable<float>(), NAN);
    }
    drawTurn(language, turn, scores, map);
  }
  return map;
}

CacheMap cacheMap(const Generation& generation) {
  std::vector<const Feed*> caches;
  int64_t places = 0;
  for (const Feed& feed : generation.model().decode().feeds) {
    if (!feed.tokenAxis || feed.type.count() == 0) continue;
    caches.push_back(&feed);
    places = std::max(places, feed.type.dim(*feed.tokenAxis));
  }
  CacheMap map;
  std::vector<float> sizes(caches.size() * places, NAN);
  for (const Feed* feed : caches) {
    const Value reals = dequantize(generation.caches().at(feed->name));
    const auto [outer, length, inner] = splitAt(reals.shape(), *feed->tokenAxis);
    for (int64_t place = 0; place < length; ++place) {
      double squares = 0;
      for (int64_t i = 0; i < outer; ++i) {
        const auto entry = reals.as<float>().subspan((i * length + place) * inner, inner);
        squares += std::inner_product(entry.begin(), entry.end(), entry.begin(), 0.0F);
      }
      sizes[map.names.size() * places + place] =
          static_cast<float>(std::sqrt(squares / static_cast<double>(outer * inner)));
    }
    map.names.push_back(feed->name);
  }
  map.sizes = Value::of({std::ssize(caches), places}, sizes);
  return map;
}

}  // namespace cs
