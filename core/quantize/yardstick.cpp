#include "core/quantize/yardstick.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "core/ir/convert.h"
#include "core/ir/topology.h"
#include "core/ops/registry.h"
#include "core/quantize/layer.h"

namespace cs {
namespace {

/// Beyond this, a part is as good as exact or as good as lost.
constexpr double kMostDb = 60;

double inDb(double noise) {
  return std::isnan(noise) ? -kMostDb : std::clamp(-10 * std::log10(noise), -kMostDb, kMostDb);
}

/// Its result has its operand's elements in their order.
bool onlyReshapes(const Graph& graph, const Node& node) {
  return operatorOf(node).has(Trait::Adapts) && operatorOf(node).has(Trait::PassesChannelFactors) &&
         graph.tensors[node.inputs[0]].type.count() == graph.tensors[node.output()].type.count();
}

Ints runsOf(const Graph& graph, const Node& join) {
  const Tensor& result = graph.tensors[join.output()];
  const int64_t given = join.options.integer("axis");
  const int64_t axis = given < 0 ? given + result.type.rank() : given;
  Ints runs;
  for (const TensorId id : join.inputs) {
    const Shape& shape = graph.tensors[id].type.shape;
    if (axis >= std::ssize(shape)) return {};
    runs.push_back(elementCount(shape, axis, std::ssize(shape)));
  }
  return std::ranges::count(runs, 0) > 0 ? Ints() : runs;
}

}  // namespace

double scoreOf(const Noises& noises) {
  double sum = 0;
  for (const double noise : noises) sum += inDb(noise);
  return noises.empty() ? kMostDb : sum / static_cast<double>(noises.size());
}

double worstDbOf(const Noises& noises) {
  double worst = kMostDb;
  for (const double noise : noises) worst = std::min(worst, inDb(noise));
  return worst;
}

Yardstick::Yardstick(const Graph& graph) {
  const Topology topology(graph);
  const auto makerOf = [&](TensorId id) -> const Node* {
    const Node* node = nullptr;
    for (; topology.producer(id) != kNoNode; id = node->inputs[0]) {
      node = &graph.nodes[topology.producer(id)];
      if (!onlyReshapes(graph, *node)) return node;
    }
    return nullptr;
  };
  std::set<TensorId> seen;
  for (std::vector<TensorId> open(graph.outputs.rbegin(), graph.outputs.rend()); !open.empty();) {
    const TensorId id = open.back();
    open.pop_back();
    const Node* maker = makerOf(id);
    if (!maker || !seen.insert(id).second) continue;
    if (!isFloatActivation(graph, id) || maker->code == Op::Custom) {
      std::ranges::copy(maker->inputs, std::back_inserter(open));
    } else if (maker->code == Op::Softmax && topology.producer(maker->inputs[0]) != kNoNode) {
      tensors_.push_back(maker->inputs[0]);
      layouts_.push_back({.isLogits = true});
    } else {
      tensors_.push_back(id);
      layouts_.push_back({maker->code == Op::Concatenation ? runsOf(graph, *maker) : Ints()});
    }
  }
}

std::vector<Yardstick::Sums> Yardstick::measure(const std::vector<Value>& own,
                                                const std::vector<Value>& exact) const {
  std::vector<Sums> all;
  for (size_t i = 0; i < tensors_.size(); ++i) {
    const auto& [runs, isLogits] = layouts_[i];
    const size_t first = all.size();
    all.resize(first + std::max<size_t>(runs.size(), 1));
    if (!own[i] || !exact[i] || exact[i].count() == 0) continue;
    if (own[i].count() != exact[i].count()) all[first].noise = INFINITY;
    if (own[i].count() != exact[i].count()) continue;
    const Value reals = dequantize(own[i]);
    const std::span<const float> got = reals.as<float>();
    const std::span<const float> wanted = exact[i].as<float>();
    for (int64_t at = 0, run = 0; at < std::ssize(got); ++run) {
      const int64_t stated = isLogits       ? exact[i].type().dim(-1)
                             : runs.empty() ? std::ssize(got)
                                            : runs[run % std::ssize(runs)];
      const int64_t length = std::min(stated, std::ssize(got) - at);
      const auto meanOf = [&](std::span<const float> numbers) {
        return isLogits ? std::accumulate(&numbers[at], &numbers[at] + length, 0.0) /
                              static_cast<double>(length)
                        : 0;
      };
      const double ownMean = meanOf(got);
      const double mean = meanOf(wanted);
      Sums& sums = all[first + (runs.empty() ? 0 : run % runs.size())];
      for (const int64_t end = at + length; at < end; ++at) {
        const double x = wanted[at] - mean;
        const double error = got[at] - ownMean - x;
        if (std::isfinite(x))
          sums = {sums.count + 1, sums.sum + x, sums.squares + x * x, sums.noise + error * error};
      }
    }
  }
  return all;
}

void Yardstick::add(std::vector<Sums>& total, const std::vector<Sums>& more) {
  total.resize(more.size());
  for (size_t i = 0; i < more.size(); ++i)
    total[i] = {total[i].count + more[i].count, total[i].sum + more[i].sum,
                total[i].squares + more[i].squares, total[i].noise + more[i].noise};
}

Noises Yardstick::noisesOf(const std::vector<Sums>& total) {
  // What varies less than this beside its mean is a constant with rounding on it.
  constexpr double kLeastVariation = 1e-4;
  Noises noises;
  for (const auto& [count, sum, squares, noise] : total) {
    if (squares > 0)
      noises.push_back(noise / std::max(squares - sum * sum / count, kLeastVariation * squares));
  }
  return noises;
}

}  // namespace cs
