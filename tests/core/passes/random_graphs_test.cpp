// Random passes, one after another, on random graphs.

#include <algorithm>
#include <numeric>

#include "core/base/text.h"
#include "core/format/model_file.h"
#include "core/passes/optimize.h"
#include "core/workspace/session.h"
#include "tests/core/passes/net.h"
#include "tests/core/property.h"
#include "tests/support/temp_folder.h"

namespace cs::test {
namespace {

/// Grows a graph by one small motif at a time. They are the kinds that passes look for, and
/// tensors get several readers and become outputs often, since that is where passes go wrong.
class RandomNet : public Net {
 public:
  explicit RandomNet(int64_t motifs) {
    tensors_.push_back(input(f32({1, 3, 4, 2})));
    for (int64_t i = 0; i < motifs; ++i) {
      const T x = below(3) > 0 ? tensors_.back() : tensors_[below(std::ssize(tensors_))];
      const T y = below(2) == 0 ? rearranged(x) : computed(x);
      if (y == x || elementCount(shapeOf(y)) > 600) continue;
      if (below(8) == 0) output(tensors_.back());
      tensors_.push_back(y);
    }
    output(op(Op::Neg, {tensors_.back()}));
  }

 private:
  static int64_t below(int64_t bound) { return pick(0, bound - 1); }
  static Activation activation() {
    return below(2) == 0 ? Activation::None : static_cast<Activation>(below(4));
  }

  T twinOf(T x) {
    std::vector<T> alike;
    std::ranges::copy_if(tensors_, std::back_inserter(alike),
                         [&](T other) { return shapeOf(other) == shapeOf(x); });
    return alike[below(std::ssize(alike))];
  }

  T constantFor(T x) {
    Shape shape = shapeOf(x);
    const int64_t kept = below(2) == 0 ? std::ssize(shape) - 1 : below(std::ssize(shape) + 1);
    for (int64_t axis = 0; axis < std::ssize(shape); ++axis)
      shape[axis] = axis == kept || below(8) == 0 ? shape[axis] : 1;
    shape.erase(shape.begin(), shape.begin() + below(std::ssize(shape)));
    return below(8) == 0 ? constant(Value::zeros(f32(shape))) : weights(shape);
  }

  T rearranged(T x) {
    Shape shape = shapeOf(x);
    const int64_t rank = std::ssize(shape);
    const int64_t axis = below(rank);
    Ints order(rank);
    std::iota(order.begin(), order.end(), 0);
    for (int64_t i = 1; i < rank; ++i) std::swap(order[i], order[below(i + 1)]);
    switch (below(10)) {
      case 0: return reshape(x, permuted(shape, order));
      case 1:
        return reshape(x, rank == 4 ? Shape{shape[0], shape[1], -1} : Shape{1, 1, shape[0], -1});
      case 2:
        return op(Op::Concatenation, {x, twinOf(x)},
                  Options::of(ConcatenationOptions{static_cast<int32_t>(axis - below(2) * rank)}));
      case 3: {
        Ints paddings(2 * rank);
        paddings[2 * axis + below(2)] = 1;
        return op(Op::Pad, {x, constant(ints({rank, 2}, paddings))});
      }
      case 4: shape[axis] -= shape[axis] > 1 ? below(2) : 0; return slice(x, Ints(rank), shape);
      case 5: return mean(x, {axis - below(2) * rank}, rank == 1 || below(2) == 0);
      case 6: return transpose(x, order);
      default:
        return rank != 4 ? x : transpose(x, below(2) == 0 ? Ints{0, 2, 3, 1} : Ints{0, 3, 1, 2});
    }
  }

  T computed(T x) {
    constexpr Op kUnary[] = {Op::Relu, Op::Relu6,     Op::Abs, Op::Logistic,
                             Op::Tanh, Op::HardSwish, Op::Neg};
    constexpr Op kBinary[] = {Op::Add, Op::Mul, Op::Add, Op::Mul, Op::Sub};
    const bool isImage = shapeOf(x).size() == 4;
    switch (below(14)) {
      case 0: return isImage ? conv(x, 1 + below(3)) : dense(x, 16);
      case 1: return isImage ? depthwise(x) : x;
      case 2: return isImage ? transposedConv(x, 2, activation()) : x;
      case 3: return dense(x, 1 + below(3));
      case 4: return op(Op::Maximum, {op(Op::Minimum, {x, number(6)}), number(0)});
      case 5:
        return arithmetic(Op::Div, x,
                          below(2) == 0 ? number(3) : op(Op::Sqrt, {positive(twinOf(x))}));
      case 6: return op(Op::Softmax, {op(Op::Tanh, {x})}, Options::of(SoftmaxOptions{1}));
      case 7: return arithmetic(kBinary[below(5)], op(Op::Tanh, {twinOf(x)}), x, activation());
      case 8:
      case 9: return op(kUnary[below(7)], {x});
      default: return arithmetic(kBinary[below(5)], x, constantFor(x), activation());
    }
  }

  std::vector<T> tensors_;
};

/// O1, simplify, or some passes that keep values and need no argument.
OptimizeRequest pickRequest() {
  const int64_t kind = pick(0, 7);
  OptimizeRequest request{
      .isO1 = kind == 0, .simplifies = kind == 1, .settings = {.keepsOutputNames = true}};
  for (const PassDef& pass : allPasses()) {
    if (kind > 1 && pass.rewrite && !pass.changesValues && pick(0, 5) == 5)
      request.passes.push_back(&pass);
  }
  return request;
}

std::vector<std::string> outputNames(const Graph& graph) {
  std::vector<std::string> names;
  for (const TensorId id : graph.outputs) names.push_back(graph.tensors[id].name);
  return names;
}

void checkStep(const Model& before, const OptimizeRequest& request, const Model& after) {
  const testing::AssertionResult same = computeTheSame(before, after);
  require(bool(same), "{}", same.message());
  require(outputNames(after.graphs[0]) == outputNames(before.graphs[0]), "an output lost its name");
  require(!request.simplifies || after.graphs[0].nodes.size() <= before.graphs[0].nodes.size(),
          "it grew");
  for (const Node& node : after.graphs[0].nodes)
    require(!node.origins.empty(), "a node has no origin");
}

TEST(RandomGraphs, PassSequencesKeepTheValuesAndUndoIsExact) {
  const TempFolder folder;
  const auto bytesOf = [&](const Model& model) {
    saveModel(model, folder / "model.circle");
    return contentOf(folder / "model.circle");
  };
  int64_t rewrites = 0;
  forAll(200, [&] {
    Session session;
    session.open(RandomNet(pick(1, 40)).build());
    std::vector<std::string> saved{bytesOf(session.facts().model())};
    for (int step = 0; step < 4; ++step) {
      const OptimizeRequest request = pickRequest();
      const Model& before = session.facts().model();
      withContext(operatorsOf(before) + " under " + join(request.flags(), " "), [&] {
        const PassResult result = optimize(before, request);
        checkStep(before, request, result.model);
        rewrites += result.rewrites;
        saved.push_back(bytesOf(result.model));
        session.apply(result, "passes");
      });
    }
    for (int64_t version = std::ssize(saved) - 1; version >= 0; --version) {
      session.goToVersion(version);
      require(bytesOf(session.facts().model()) == saved[version], "version {} changed", version);
    }
  });
  EXPECT_GT(rewrites, 1000);
}

}  // namespace
}  // namespace cs::test
