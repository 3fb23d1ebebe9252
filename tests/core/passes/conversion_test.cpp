#include "core/ir/constant.h"
#include "core/passes/save_plan.h"
#include "tests/core/passes/net.h"

namespace cs::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(ConvertingToTflite, FreesAnInputOfItsStoredValues) {
  Net net;
  const TensorId x = net.input(f32({2}));
  net.graph().tensors[x].data = makeConstant("", floats({2}, {1, 2})).data;
  const SavePlan plan = planSave(*net.finish(net.op(Op::Neg, {x})), "unwritten.tflite");
  EXPECT_EQ(plan.model.graphs[0].tensors[x].data, nullptr);
  EXPECT_THAT(plan.notices, ElementsAre(HasSubstr("dropped the stored values of 1 input")));
}

TEST(ConvertingToTflite, SaysThatAStateIsNoVariable) {
  Net net;
  const TensorId y = net.op(Op::Rnn,
                            {net.input(f32({1, 2})), net.weights({3, 2}), net.weights({3, 3}),
                             net.weights({3}), net.weights({1, 3})},
                            Options::of(RNNOptions()));
  EXPECT_THAT(planSave(*net.finish(y), "unwritten.tflite").notices,
              ElementsAre("TFLite cannot run operator 0 (RNN): its state is no variable"));
}

}  // namespace
}  // namespace cs::test
