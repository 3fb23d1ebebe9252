#include "core/quantize/rounding.h"

#include <algorithm>
#include <random>

#include "core/base/cancel.h"
#include "core/compute/encoding.h"
#include "core/ir/convert.h"
#include "core/quantize/compensation.h"
#include "core/quantize/scale_plan.h"

namespace cs {
namespace {

using Matrix = Eigen::MatrixXf;

struct PlacedLayer {
  NodeRef place;
  Layer layer;
};

std::multimap<TensorRef, PlacedLayer> layersByInput(const Model& model) {
  std::multimap<TensorRef, PlacedLayer> layers;
  for (int32_t index = 0; index < std::ssize(model.graphs); ++index) {
    const Graph& graph = model.graphs[index];
    for (NodeId id = 0; id < std::ssize(graph.nodes); ++id) {
      if (const std::optional<Layer> layer = Layer::of(graph, graph.nodes[id]))
        layers.emplace(TensorRef{index, layer->input}, PlacedLayer{{index, id}, *layer});
    }
  }
  return layers;
}

/// What the rows are multiplied with at up to `count` places: a column for each, with the groups
/// one below the other.
Matrix patchesOf(const Layer& layer, const Node& node, const Shape& filter, const Value& input,
                 int64_t count) {
  const std::span<const float> numbers = input.as<float>();
  const bool isWindowed = filter.size() == 4;
  const int64_t depth = layer.inputs * layer.groups();
  const int64_t places = input.count() / depth;
  const int64_t height = isWindowed ? input.shape()[1] : 1;
  const int64_t width = isWindowed ? input.shape()[2] : 1;
  const int64_t across = isWindowed ? filter[2] : 1;
  const int64_t down = layer.taps / across;
  const bool isPadded = node.options.integer("padding") == static_cast<int64_t>(Padding::Same);
  Matrix patches = Matrix::Zero(layer.columns() * layer.groups(), std::min(count, places));
  std::mt19937 random(std::bit_cast<uint32_t>(numbers[numbers.size() / 2]));
  for (int64_t patch = 0; patch < patches.cols(); ++patch) {
    const int64_t place = count >= places ? patch : static_cast<int64_t>(random() % places);
    // Without padding, the window stays inside.
    const auto startOf = [&](int64_t centre, int64_t size, int64_t length) {
      return isPadded ? centre - size / 2 : std::max<int64_t>(std::min(centre, length - size), 0);
    };
    const int64_t top = startOf(place / width % height, down, height);
    const int64_t left = startOf(place % width, across, width);
    for (int64_t tap = 0; tap < layer.taps; ++tap) {
      const int64_t y = top + tap / across;
      const int64_t x = left + tap % across;
      if (y < 0 || y >= height || x < 0 || x >= width) continue;
      const float* pixel = &numbers[((place / width / height * height + y) * width + x) * depth];
      for (int64_t c = 0; c < depth; ++c)
        patches(c / layer.inputs * layer.columns() + tap * layer.inputs + c % layer.inputs, patch) =
            pixel[c];
    }
  }
  return patches;
}

struct Moments {
  /// For each group, the lower half of the sum of its patches' outer products.
  std::vector<Matrix> products;
  int64_t patches = 0;
};

RoundedWeights roundLayer(const Layer& layer, const Moments& moments, DType dtype) {
  RoundedWeights rounded{layer.weights().clone(), stepsOf(layer, layer.weights(), dtype)};
  const std::span<float> numbers = rounded.reals.writable<float>();
  const auto highest = static_cast<float>(rangeOf(dtype).highest);
  const int64_t columns = layer.columns();
  const int64_t rows = layer.rows / layer.groups();
  for (int64_t group = 0; group < layer.groups(); ++group) {
    const Compensation compensation(moments.products[group], moments.patches);
    if (!compensation.isUsable()) continue;
    Eigen::VectorXf weights(columns);
    for (int64_t row = group * rows; row < (group + 1) * rows; ++row) {
      for (int64_t column = 0; column < columns; ++column)
        weights[column] = numbers[layer.positionOf(row, column)];
      float& step = rounded.steps[row];
      if (dtype == DType::Int4) step = bestStep(weights, compensation.energies(), step, highest);
      const Eigen::VectorXf levels =
          compensation.round(weights, Eigen::VectorXf::Constant(columns, step), highest);
      for (int64_t column = 0; column < columns; ++column)
        numbers[layer.positionOf(row, column)] = step * levels[column];
    }
  }
  return rounded;
}

}  // namespace

std::map<NodeRef, RoundedWeights> roundWeights(const ModelPtr& model, const Samples& samples,
                                               DType dtype) {
  constexpr int64_t kLongestRow = 2304;
  constexpr int64_t kPatches = 4096;
  std::multimap<TensorRef, PlacedLayer> layers = layersByInput(*model);
  // A transposed convolution has other taps for each place.
  std::erase_if(layers, [&](const auto& entry) {
    const auto& [place, layer] = entry.second;
    return layer.columns() > kLongestRow ||
           model->graphs[place.graph].nodes[place.node].code == Op::TransposeConv;
  });
  const int64_t perRecord = kPatches / samples[0].records->size() + 1;
  std::map<NodeRef, Moments> moments;
  forEachSample(model, samples, [&](FunctionRef<void(Watch)> run) -> Trial::Conclusion {
    const auto own = std::make_shared<std::vector<std::pair<const PlacedLayer*, Matrix>>>();
    run([&](TensorRef tensor, const Value& value) {
      for (auto [at, end] = layers.equal_range(tensor); at != end && value.count() > 0; ++at) {
        const auto& [place, layer] = at->second;
        const Graph& graph = model->graphs[place.graph];
        const Node& node = graph.nodes[place.node];
        const Shape& filter = graph.tensors[node.inputs[layer.weightsAt]].type.shape;
        if (filter.size() == 2 || value.shape().back() == layer.inputs * layer.groups())
          own->emplace_back(&at->second, patchesOf(layer, node, filter, value, perRecord));
      }
      return Value();
    });
    return [&moments, own] {
      for (const auto& [placed, patches] : *own) {
        const int64_t columns = placed->layer.columns();
        Moments& sums = moments[placed->place];
        if (sums.products.empty())
          sums.products.assign(placed->layer.groups(), Matrix::Zero(columns, columns));
        sums.patches += patches.cols();
        for (int64_t first = 0; Matrix& product : sums.products)
          product.selfadjointView<Eigen::Lower>().rankUpdate(
              patches.middleRows(std::exchange(first, first + columns), columns));
      }
    };
  });
  std::map<NodeRef, RoundedWeights> rounded;
  for (const auto& [input, placed] : layers) {
    throwIfCancelled(samples[0].stop);
    if (const auto found = moments.extract(placed.place))
      rounded[placed.place] = roundLayer(placed.layer, found.mapped(), dtype);
  }
  return rounded;
}

std::map<NodeRef, std::vector<float>> biasShifts(const ModelPtr& model, const Samples& samples,
                                                 const Blueprint& blueprint) {
  struct Means {
    std::vector<double> exact;
    std::vector<double> rounded;
    double rows = 0;
  };
  const Precision precision = blueprint.recipe.precision;
  const std::multimap<TensorRef, PlacedLayer> layers = layersByInput(*model);
  std::vector<ScalePlan> plans;
  for (int32_t graph = 0; graph < std::ssize(model->graphs); ++graph)
    plans.emplace_back(model->graphs[graph], blueprint.precisions[graph],
                       blueprint.ranges.ofGraph(graph));
  std::map<TensorRef, TensorType> encodings;
  for (const auto& [input, placed] : layers) {
    if (!blueprint.ranges[input].isEmpty())
      encodings[input] = plans[input.graph].encodingOf(input.tensor, activationTypeOf(precision));
  }

  std::map<TensorRef, Means> all;
  forEachSample(model, samples, [&](FunctionRef<void(Watch)> run) -> Trial::Conclusion {
    const auto own = std::make_shared<std::vector<std::pair<TensorRef, Means>>>();
    run([&](TensorRef tensor, const Value& value) {
      const auto encoding = encodings.find(tensor);
      const int64_t channels =
          encoding == encodings.end() ? 0 : layers.find(tensor)->second.layer.channels;
      if (channels == 0 || value.count() % channels != 0) return Value();
      const int64_t rows = value.count() / channels;
      Means& sums =
          own->emplace_back(tensor, Means{std::vector<double>(channels),
                                          std::vector<double>(channels), static_cast<double>(rows)})
              .second;
      const Value rounded = dequantize(encodedAs(value, encoding->second));
      for (const auto& [from, to] : {std::pair(value.as<float>(), &sums.exact),
                                     std::pair(rounded.as<float>(), &sums.rounded)}) {
        for (int64_t row = 0; row < rows; ++row)
          std::ranges::transform(*to, from.subspan(row * channels, channels), to->begin(),
                                 std::plus());
      }
      return Value();
    });
    return [&all, own] {
      for (const auto& [tensor, sums] : *own) {
        const auto [total, isNew] = all.emplace(tensor, sums);
        if (isNew) continue;
        std::ranges::transform(total->second.exact, sums.exact, total->second.exact.begin(),
                               std::plus());
        std::ranges::transform(total->second.rounded, sums.rounded, total->second.rounded.begin(),
                               std::plus());
        total->second.rows += sums.rows;
      }
    };
  });

  std::map<NodeRef, std::vector<float>> shifts;
  for (const auto& [input, placed] : layers) {
    const auto& [place, layer] = placed;
    const auto means = all.find(input);
    if (means == all.end() || !layer.keepsChannelsApart() ||
        model->graphs[place.graph].nodes[place.node].code == Op::TransposeConv)
      continue;
    const Value exact = layer.weights();
    const DType dtype = weightTypeOf(precision);
    const Value rounded =
        blueprint.weights && blueprint.weights->contains(place)
            ? blueprint.weights->at(place).reals
            : dequantize(
                  quantizeWeights(layer, exact, stepsOf(layer, exact, dtype), dtype,
                                  blueprint.precisions[place.graph][place.node].hasOneWeightScale));
    const std::span<const float> before = exact.as<float>();
    const std::span<const float> after = rounded.as<float>();
    for (int64_t row = 0; row < layer.rows; ++row) {
      double lost = 0;
      for (int64_t column = 0; column < layer.columns(); ++column) {
        const int64_t at = layer.positionOf(row, column);
        const int64_t c = layer.channelOf(row, column);
        lost += before[at] * means->second.exact[c] - after[at] * means->second.rounded[c];
      }
      shifts[place].push_back(static_cast<float>(lost / means->second.rows));
    }
  }
  return shifts;
}

}  // namespace cs
