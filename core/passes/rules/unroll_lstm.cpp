#include "core/passes/rules/unroll_lstm.h"

#include <algorithm>

#include "core/passes/match.h"

namespace cs::passes {
namespace {

// The first of the four operands, one for each gate: input, forget, cell and output.
constexpr size_t kInputWeights = 1;
constexpr size_t kRecurrentWeights = 5;
constexpr size_t kBiases = 12;
constexpr size_t kStates[] = {18, 19};
/// Peepholes, the projection and layer normalization.
constexpr size_t kExtras[] = {9, 10, 11, 16, 17, 20, 21, 22, 23};

/// The four gates' constants, one after the other.
TensorId joinGates(Match& m, size_t first, std::string_view role) {
  std::vector<Value> gates;
  for (size_t index = first; index < first + 4; ++index) {
    const TensorId id = m.root().input(index);
    require(m.graph().isConstant(id) && m.type(id).dtype == DType::Float32,
            "it lacks a gate, or its weights are not float32 constants");
    gates.push_back(m.graph().value(id));
  }
  return m.constant(compute(Op::Concatenation, gates), role);
}

bool startsFromZero(const Rewriter& graph, TensorId state) {
  if (graph.producer(state) || graph.isPinned(state) ||
      (!graph.isConstant(state) && graph.uses(state) > 1))
    return false;
  return std::ranges::all_of(graph.value(state).bytes().text(),
                             [](char byte) { return byte == 0; });
}

class Cell {
 public:
  Cell(Match& m, float clip)
      : m_(m),
        clip_(clip),
        weights_(joinGates(m, kInputWeights, "weights")),
        recurrent_(joinGates(m, kRecurrentWeights, "recurrent_weights")),
        bias_(joinGates(m, kBiases, "bias")),
        axis_(m.constant(int32List({1}).reshaped({}), "axis")) {}

  TensorId step(TensorId input) {
    TensorId sums = add(Op::FullyConnected, {input, weights_, bias_});
    if (steps_ > 0)
      sums = add(Op::Add, {sums, add(Op::FullyConnected, {hidden_, recurrent_, kNoTensor})});
    const std::vector<TensorId> gates =
        m_.addWithOutputs(make(Op::Split, {axis_, sums}, Options::of(SplitOptions{.numSplits = 4})),
                          std::vector(4, kNoTensor));
    const TensorId news = add(Op::Mul, {add(Op::Logistic, {gates[0]}), add(Op::Tanh, {gates[2]})});
    state_ = steps_ == 0
                 ? news
                 : add(Op::Add, {add(Op::Mul, {add(Op::Logistic, {gates[1]}), state_}), news});
    // A step adds less than 1 to the state, so the early ones cannot reach the limit.
    if (++steps_ > clip_ && clip_ > 0)
      state_ = add(Op::Maximum,
                   {add(Op::Minimum, {state_, floatScalar(m_, clip_)}), floatScalar(m_, -clip_)});
    hidden_ = add(Op::Mul, {add(Op::Logistic, {gates[3]}), add(Op::Tanh, {state_})});
    return hidden_;
  }

 private:
  TensorId add(Op code, std::vector<TensorId> inputs) {
    return m_.add(make(code, std::move(inputs)));
  }

  Match& m_;
  float clip_;
  TensorId weights_;
  TensorId recurrent_;
  TensorId bias_;
  TensorId axis_;
  TensorId state_ = kNoTensor;
  TensorId hidden_ = kNoTensor;
  float steps_ = 0;
};

}  // namespace

Outcome unrollLstm(Match& m) {
  constexpr int64_t kMostSteps = 10'000;
  const RewriterNode& lstm = m.root();
  const auto options = lstm.options.as<UnidirectionalSequenceLSTMOptions>();
  const int32_t timeAxis = options.timeMajor ? 0 : 1;
  const Shape shape = m.shape("x");
  if (!m.graph().hasFixedShape(m["x"]) || shape.size() != 3 || shape[timeAxis] > kMostSteps)
    return decline("the input is not a fixed sequence of at most 10,000 steps");
  const auto isPresent = [&](size_t index) {
    return lstm.input(index) != kNoTensor && m.type(lstm.input(index)).count() > 0;
  };
  if (std::ranges::any_of(kExtras, isPresent) || options.diagonalRecurrentTensors)
    return decline("it has peepholes, a projection, layer normalization or diagonal weights");
  if (options.fusedActivationFunction != Activation::Tanh)
    return decline("its activation is not TANH");
  if (!std::ranges::all_of(
          kStates, [&](size_t index) { return startsFromZero(m.graph(), lstm.input(index)); }))
    return decline("its state does not start from zero, or is used elsewhere");

  const auto steps = static_cast<int32_t>(shape[timeAxis]);
  std::vector<TensorId> sequence = m.addWithOutputs(
      make(Op::Unpack, {m["x"]}, Options::of(UnpackOptions{.num = steps, .axis = timeAxis})),
      std::vector(steps, kNoTensor));
  Cell cell(m, options.cellClip);
  for (TensorId& entry : sequence) entry = cell.step(entry);
  if (steps == 1) return m.become(reshape(m, sequence[0], m.type(m.result()).shape));
  return m.become(
      make(Op::Pack, sequence, Options::of(PackOptions{.valuesCount = steps, .axis = timeAxis})));
}

}  // namespace cs::passes
