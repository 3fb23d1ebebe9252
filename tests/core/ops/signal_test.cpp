#include <gmock/gmock.h>

#include <complex>
#include <numbers>

#include "core/base/error.h"
#include "core/ir/convert.h"
#include "core/run/interpreter.h"
#include "tests/core/ops/operator_case.h"
#include "tests/support/model_builder.h"
#include "tests/support/run_model.h"

namespace cs::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Value samples(const Ints& elements) { return stored(DType::Int16, elements); }

/// One operator that reads the graph's input.
ModelPtr streaming(const Setting& setting, const TensorType& input, const Types& outputs) {
  ModelBuilder b;
  Node node = setting.node;
  node.inputs = {b.input(input)};
  for (const TensorType& type : outputs) b.output(node.outputs.emplace_back(b.tensor(type)));
  b.add(std::move(node));
  return b.build();
}

/// For each run in turn, the elements of all its outputs.
std::vector<Ints> runsOf(const ModelPtr& model, const std::vector<Ints>& inputs) {
  const Graph& graph = model->graphs[0];
  Program program(model, {});
  Interpreter interpreter(program);
  std::vector<Ints> runs;
  for (const Ints& input : inputs) {
    Ints& all = runs.emplace_back();
    for (const Value& output :
         interpreter.run(0, {fromIntegers(graph.tensors[graph.inputs[0]].type, input)}))
      std::ranges::copy(integersOf(output), std::back_inserter(all));
  }
  return runs;
}

TensorType int16(Shape shape) { return {DType::Int16, std::move(shape)}; }

ModelPtr delayByThree() {
  return streaming({"SignalDelay", R"({"delay_length": 3})"}, int16({2}), {int16({2})});
}

TEST(SignalOperators, CarrySamplesOverToTheNextRun) {
  EXPECT_THAT(runsOf(delayByThree(), {{1, 2}, {3, 4}, {5, 6}}),
              ElementsAre(Ints{0, 0}, Ints{0, 1}, Ints{2, 3}));

  const ModelPtr framer = streaming({"SignalFramer", R"({"frame_size": 2, "frame_step": 1})"},
                                    int16({2, 1}), {int16({2, 1, 2}), {DType::Bool, {}}});
  EXPECT_THAT(runsOf(framer, {{1, 10}, {2, 20}, {3, 30}}),
              ElementsAre(Ints{0, 0, 0, 0, 0}, Ints{1, 2, 10, 20, 1}, Ints{2, 3, 20, 30, 1}));

  const ModelPtr stacker = streaming({"SignalStacker", R"({"num_channels": 1, "stacker_step": 2,
      "stacker_left_context": 1, "stacker_right_context": 1})"},
                                     int16({1}), {int16({3}), {DType::Bool, {}}});
  EXPECT_THAT(runsOf(stacker, {{1}, {2}, {3}, {4}}),
              ElementsAre(Ints{0, 0, 0, 0}, Ints{1, 1, 2, 1}, Ints{0, 0, 0, 0}, Ints{2, 3, 4, 1}));

  const ModelPtr adder =
      streaming({"SignalOverlapAdd", R"({"frame_step": 1})"}, int16({1, 2}), {int16({1})});
  EXPECT_THAT(runsOf(adder, {{1, 2}, {10, 20}, {0, 0}}), ElementsAre(Ints{1}, Ints{12}, Ints{20}));
}

TEST(SignalOperators, FollowTheNoiseFromRunToRun) {
  const auto halving = [](bool clamps) {
    const TensorType channel{DType::Uint32, {1}};
    const std::string options = fmt::format(R"({{"num_channels": 1, "clamping": {},
        "smoothing": 1, "one_minus_smoothing": 1, "alternate_smoothing": 0,
        "alternate_one_minus_smoothing": 0, "smoothing_bits": 0, "spectral_subtraction_bits": 1,
        "min_signal_remaining": 0}})",
                                            clamps);
    return streaming({"SignalFilterBankSpectralSubtraction", options}, channel, {channel, channel});
  };
  EXPECT_THAT(runsOf(halving(false), {{80}, {80}, {10}}),
              ElementsAre(Ints{40, 40}, Ints{20, 60}, Ints{0, 35}));
  EXPECT_EQ(runsOf(halving(true), {{80}, {80}, {10}})[2], (Ints{0, 10}));
}

TEST(SignalOperators, ForgetAStepThatFailed) {
  struct Failing : Observer {
    void afterOperator(const OperatorEvent&) override { fail("the hook is broken"); }
  } failing;
  Program program(delayByThree(), {});
  Interpreter interpreter(program);
  interpreter.setObservers({&failing});
  EXPECT_NE(errorOf([&] { interpreter.run(0, {samples({8, 9})}); }), "");
  interpreter.setObservers({});
  EXPECT_EQ(integersOf(interpreter.run(0, {samples({1, 2})})[0]), (Ints{0, 0}));
  EXPECT_EQ(integersOf(interpreter.run(0, {samples({3, 4})})[0]), (Ints{0, 1}));
}

TEST(SignalOperators, TransformFloatsAsTheDefinitionSays) {
  for (const int64_t length : {6, 10, 64, 240, 400}) {
    const Value signal = noise(f32({length}), length);
    std::vector<float> spectrum;
    for (int64_t k = 0; k <= length / 2; ++k) {
      std::complex<double> bin;
      for (int64_t i = 0; i < length; ++i) {
        const double turns = static_cast<double>(k * i) / static_cast<double>(length);
        bin += numberAt(signal, i) * std::polar(1.0, -2 * std::numbers::pi * turns);
      }
      spectrum.push_back(static_cast<float>(bin.real()));
      spectrum.push_back(static_cast<float>(bin.imag()));
    }
    const std::string options = fmt::format(R"({{"fft_length": {}}})", length);
    const OperatorCase forward{{"SignalRfft", options}, {signal}, {vec(spectrum)}};
    const OperatorCase inverse{{"SignalIrfft", options}, {vec(spectrum)}, {signal}};
    EXPECT_EQ(errorOf([&] { forward.verify(); }), "") << length;
    EXPECT_EQ(errorOf([&] { inverse.verify(); }), "") << length;
  }
}

TEST(SignalOperators, RefuseWhatWouldReachOutsideAnOperand) {
  const Value x = samples({1, 2, 3, 4, 5, 6});
  const Value energy = stored(DType::Uint32, {1000});
  const Value starts = samples({0, 1});
  const std::pair<OperatorCase, std::string> faults[] = {
      {{"SignalDelay", {x}, {x}}, "the custom option 'delay_length' is missing"},
      {{{"SignalDelay", R"({"delay_length": -1})"}, {x}, {x}}, "must be at least 0"},
      {{{"SignalRfft", R"({"fft_length": 14})"}, {x}, {x}}, "a product of 2, 3 and 5"},
      {{{"SignalRfft", R"({"fft_length": 4})"}, {x}, {x}}, "but fft_length is only 4"},
      {{{"SignalIrfft", R"({"fft_length": 8})"}, {x}, {x}}, "where fft_length needs 10"},
      {{{"SignalEnergy", R"({"start_index": 0, "end_index": 4})"}, {x}, {x}}, "at most 3"},
      {{{"SignalFramer", R"({"frame_size": 4, "frame_step": 4})"}, {x}, {x, x}}, "do not fill"},
      {{{"SignalOverlapAdd", R"({"frame_step": 4})"}, {x.reshaped({2, 3})}, {x}}, "at most 3"},
      {{{"SignalPCAN", R"({"snr_shift": 0})"}, {energy, energy, x}, {energy}}, "too short"},
      {{{"SignalFilterBank", R"({"num_channels": 1})"},
        {energy, x, x, starts, starts, starts},
        {energy}},
       "band 1 reaches outside"},
  };
  for (const auto& fault : faults)
    EXPECT_THAT(errorOf([&] { runModel(fault.first.model(), {}); }), HasSubstr(fault.second));
}

}  // namespace
}  // namespace cs::test
