#include "core/analysis/model_facts.h"
#include "core/data/npy.h"
#include "core/ir/tensor_list.h"
#include "core/passes/extraction.h"
#include "core/passes/optimize.h"
#include "core/run/replay.h"
#include "tests/core/ops/operator_case.h"
#include "tests/core/passes/net.h"
#include "tests/support/run_model.h"
#include "tests/support/temp_folder.h"

namespace cs::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// Declares every result a scalar, as converters do with shapes that they cannot tell.
class TensorLists : public testing::Test, protected Net {
 protected:
  TensorLists() : Net(Format::Tflite) {}

  std::vector<T> flex(const std::string& name, std::vector<T> inputs,
                      const std::vector<DType>& results, const std::string& attributes = "{}") {
    Node node = Setting(("FlexTensorList" + name).c_str(), attributes).node;
    node.inputs = std::move(inputs);
    for (const DType dtype : results) node.outputs.push_back(tensor({dtype}));
    return graph().nodes[add(std::move(node))].outputs;
  }
  T make(const std::string& name, std::vector<T> inputs, const std::string& attributes = "{}") {
    return flex(name, std::move(inputs), {DType::Variant}, attributes)[0];
  }
  T read(const std::string& name, std::vector<T> inputs, const std::string& attributes = "{}") {
    return flex(name, std::move(inputs), {DType::Float32}, attributes)[0];
  }
  T integer(int64_t number) { return constant(whole(number)); }
  T anyShape() { return integer(-1); }
  T stacked(T list) { return read("Stack", {list, anyShape()}); }
  T rows() { return make("FromTensor", {constant(ramp({3, 2})), integers({2})}); }

  /// "[2] 0 1", or the error.
  std::string resultOf(T result) {
    graph().outputs = {result};
    std::string text;
    const std::string error = errorOf([&] {
      const Value value = runModel(build(), {})[0];
      text = formatShape(value.shape());
      for (const double number : numbersOf(value)) text += fmt::format(" {}", number);
    });
    graph().nodes.clear();
    return text + error;
  }

  /// Negates the rows of the input one by one, in the loop that Keras makes of a recurrent layer.
  ModelPtr negatingLoop(int64_t steps) {
    const auto loopInputs = [&] {
      return std::array{input({DType::Int32}), input({DType::Variant}), input({DType::Variant})};
    };
    const int32_t condition = addGraph();
    output(op(Op::Less, {loopInputs()[0], integer(steps)}));
    const int32_t body = addGraph();
    const auto [step, source, target] = loopInputs();
    const T negated = op(Op::Neg, {read("GetItem", {source, step, anyShape()})});
    graph().outputs = {op(Op::Add, {step, integer(1)}), source,
                       make("SetItem", {target, step, negated})};
    selectGraph(0);
    const T results = tensor({DType::Variant});
    add({.code = Op::While,
         .inputs = {integer(0), make("FromTensor", {input(f32({steps, 2})), anyShape()}),
                    make("Reserve", {integers({-1}), integer(steps)})},
         .outputs = {tensor({DType::Int32}), tensor({DType::Variant}), results},
         .options = Options::of(WhileOptions{condition, body})});
    return finish(stacked(results));
  }
};

TEST_F(TensorLists, HoldWhatIsPutIntoThem) {
  const T pair = constant(vec({8, 9}));
  EXPECT_EQ(resultOf(read("GetItem", {rows(), integer(1), anyShape()})), "[2] 2 3");
  EXPECT_EQ(resultOf(read("Gather", {rows(), integers({2, 0}), anyShape()})), "[2,2] 4 5 0 1");
  EXPECT_EQ(resultOf(stacked(make("SetItem", {rows(), integer(1), pair}))), "[3,2] 0 1 8 9 4 5");
  EXPECT_EQ(resultOf(stacked(make("PushBack", {rows(), pair}))), "[4,2] 0 1 2 3 4 5 8 9");
  EXPECT_EQ(resultOf(flex("PopBack", {rows(), anyShape()}, {DType::Variant, DType::Float32})[1]),
            "[2] 4 5");
  EXPECT_EQ(resultOf(flex("ConcatV2", {rows(), anyShape(), integers({})},
                          {DType::Float32, DType::Int64})[0]),
            "[6] 0 1 2 3 4 5");
  EXPECT_EQ(resultOf(flex("Length", {rows()}, {DType::Int32})[0]), "[] 3");
  EXPECT_EQ(resultOf(flex("ElementShape", {rows()}, {DType::Int32})[0]), "[1] 2");
}

TEST_F(TensorLists, GiveZerosForItemsThatWereNeverSet) {
  const T pair = constant(vec({8, 9}));
  EXPECT_EQ(resultOf(stacked(make("Scatter", {pair, integers({2, 0}), anyShape()}))), "[3] 9 0 8");
  EXPECT_EQ(resultOf(stacked(make("Resize", {make("Resize", {rows(), integer(1)}), integer(2)}))),
            "[2,2] 0 1 0 0");
  const T grown = make("SetItem", {make("Reserve", {anyShape(), integer(0)}), integer(1), pair},
                       R"({"resize_if_index_out_of_bounds": true})");
  EXPECT_EQ(resultOf(read("GetItem", {grown, integer(0), anyShape()})), "[2] 0 0");
}

TEST_F(TensorLists, RefuseWhatTensorFlowRefuses) {
  EXPECT_THAT(resultOf(make("SetItem", {rows(), integer(3), constant(ramp({2}))})),
              HasSubstr("index 3 is outside a list of 3"));
  EXPECT_THAT(resultOf(make("PushBack", {rows(), constant(ramp({5}))})),
              HasSubstr("shape [5] does not fit a list of [2]"));
  EXPECT_THAT(resultOf(read("Stack", {rows(), anyShape()}, R"({"num_elements": 2})")),
              HasSubstr("size is 3, not 2"));
  EXPECT_THAT(resultOf(stacked(make("Reserve", {integers({-1}), integer(2)}))),
              HasSubstr("nothing tells the shape"));
  EXPECT_THAT(resultOf(flex("Stack", {rows(), anyShape()}, {DType::Int32})[0]),
              HasSubstr("holds float32 where int32 is needed"));
  EXPECT_THAT(resultOf(make("Reserve", {anyShape(), integer(INT32_MAX)})),
              HasSubstr("from 0 to 10000000 items"));
}

TEST_F(TensorLists, InALoopAreValidAndOutlastThePasses) {
  const ModelPtr model = negatingLoop(2);
  const ModelFacts facts(model);
  EXPECT_THAT(facts.problems(), IsEmpty());
  EXPECT_THAT(facts.warnings(), IsEmpty());
  const auto simplified = std::make_shared<Model>(simplify(*model).model);
  EXPECT_EQ(operatorsOf(*simplified), operatorsOf(*model));
  const auto cut = std::make_shared<Model>(cutOut(facts, 0, {3}).model);
  for (const ModelPtr& each : {model, ModelPtr(simplified), ModelPtr(cut)})
    EXPECT_THAT(numbersOf(runModel(each, {ramp({2, 2})})[0]), ElementsAre(0, -1, -2, -3));
}

TEST_F(TensorLists, AreAsTheyWereAfterGoingBack) {
  const ModelPtr model = negatingLoop(100);
  const TensorRef filled{2, model->graphs[2].outputs[2]};
  for (const int64_t budget : {0, 1 << 24}) {
    Program program(model);
    Replay replay(program, Interpreter(program), 0, {ramp({100, 2})}, budget);
    while (!replay.interpreter().isFinished()) replay.step();
    // Three steps lead into the loop, and each round takes five.
    for (replay.rewind(3 + 2 * 5); replay.position() < 3 + 2 * 5;) replay.step();
    Numbers expected{0, -1, -2, -3};
    expected.resize(200);
    EXPECT_EQ(numbersOf(visibleElements(replay.value(filled))), expected);
  }
}

TEST(TensorList, IsWrittenAsItsItems) {
  TensorList list(std::nullopt);
  list.resize(2);
  list.set(0, vec({1, 2}));
  TensorList ragged = list;
  list.set(1, vec({3, 4}));
  ragged.set(1, real(5));
  EXPECT_FALSE(identical(list.toValue(), ragged.toValue()));

  const TempFolder folder;
  writeNpz(folder / "dump.npz", {{"list", list.toValue()}, {"ragged", ragged.toValue()}});
  const std::vector<NamedValue> written = readNpz(ByteSource::open(folder / "dump.npz"));
  EXPECT_TRUE(identical(written[0].value, floats({2, 2}, {1, 2, 3, 4})));
  EXPECT_TRUE(identical(written[1].value, vec({1, 2, 5})));
}

}  // namespace
}  // namespace cs::test
