#include <gmock/gmock.h>

#include <set>

#include "core/base/atomic_file.h"
#include "core/base/text.h"
#include "core/ir/convert.h"
#include "core/ops/static_types.h"
#include "tests/core/ops/operator_case.h"
#include "tests/core/property.h"
#include "tests/support/model_builder.h"
#include "tests/support/run_model.h"
#include "tests/support/temp_folder.h"

namespace cs::test {
namespace {

const OperatorCases& allCases() {
  static const OperatorCases cases = joined({elementwiseCases(), languageCases(), movementCases(),
                                             networkCases(), runtimeCases(), signalCases()});
  return cases;
}

std::string labelOf(const OperatorCase& example) {
  std::vector<std::string> types;
  for (const Value& input : example.inputs) types.push_back(input ? formatType(input.type()) : "-");
  return fmt::format("{}.{}({})", nameOf(example.format), operatorName(example.setting.node),
                     join(types));
}

TEST(Operators, GiveWhatTheirDefinitionsSay) {
  for (const OperatorCase& example : allCases()) {
    EXPECT_EQ(errorOf([&] { example.verify(); }), "") << labelOf(example);
  }
}

TEST(Operators, AllHaveACase) {
  std::set<const OpEntry*> covered;
  for (const OperatorCase& example : allCases()) covered.insert(&operatorOf(example.setting.node));
  for (const OpEntry& entry : allOperators()) {
    // Control flow and resources take several operators, so the interpreter's tests have them.
    if (!entry.canRun() || entry.category == Category::ControlFlow) continue;
    EXPECT_TRUE(covered.contains(&entry)) << operatorName(entry.code, entry.customCode);
  }
}

TEST(Operators, NameTheOperandAtFault) {
  const Value m = ramp({2, 3});
  const std::pair<OperatorCase, std::string> faults[] = {
      {{Op::Gather, {m, list({2})}, {m}}, "indices holds 2, which is not an index below 2"},
      {{Op::Add, {m, ramp({2})}, {m}}, "shapes [2,3] and [2] do not broadcast"},
      {{Op::Add, {m, list({1})}, {m}}, "y has type int32 where float32 is needed"},
      {{Op::Add, {m}, {m}}, "it has 1 input where it takes 2"},
      {{Op::Add, {m, {}}, {m}}, "y is missing"},
      {{Op::Div, {list({1}), list({0})}, {list({0})}}, "y holds a zero"},
      {{Op::Transpose, {m, list({1, 1})}, {m}}, "perm lists axis 1 twice"},
      {{Op::Sum, {m, list({2})}, {m}}, "axis 2 is out of range for rank 2"},
      {{Op::Slice, {m, list({0, 2}), list({1, 2})}, {m}}, "size is 2 on axis 1"},
      {{Op::Fill, {list({1 << 20, 1 << 20}), real(0)}, {m}},
       "shape: shape [1048576,1048576] is above"},
      {{Op::Conv2D, {ramp({1, 1, 1, 1}), ramp({1, 1, 1, 1})}, {m}},
       "the window's size 1, stride 0"},
      {{Op::FullyConnected, {m, m, vec({1})}, {m}}, "bias has 1 elements instead of 2"},
      {{Op::Exp, {strings({1}, {"a"})}, {m}}, "input has type string"},
      {{Op::SelectV2,
        {flags({0}), stored(DType::Int64, {1}, 1), stored(DType::Int32, {2}, 1)},
        {m}},
       "y has type int32 where int64 is needed"},
      {{"TFLM_DECODE", {list({0}), list({0x100, 0x010201, 0, 0})}, {m}},
       "output 0: its lookup table has 0 bytes where 4 are needed"},
      {{Op::BcqGather, {m, m, m, m}, {m}}, "there is no kernel"},
  };
  for (const auto& fault : faults) {
    const std::string name = operatorName(fault.first.setting.node);
    EXPECT_THAT(errorOf([&] { runModel(fault.first.model(), {}); }),
                testing::StartsWith(fmt::format("operator 0 ({}): {}", name, fault.second)));
  }
}

TEST(Operators, GruWritesNothingForASequenceWithoutSteps) {
  const Value weights = ramp({48, 16});
  const Value none = ramp({0, 1, 16});
  const OperatorCase example{{Op::Gru, GRUOptions{.returnSequences = true}},
                             {none, weights, {}, weights, {}, ramp({1, 16})},
                             {none},
                             Format::Circle};
  EXPECT_EQ(runModel(example.model(), {})[0].shape(), none.shape());
}

TEST(Operators, CostSaturates) {
  ModelBuilder b;
  const TensorType huge = quantized(DType::Int8, {1, 65536, 65536, 1}, 1);
  const Options options = Options::of(Conv2DOptions{.strideW = 1, .strideH = 1});
  b.op(Op::Conv2D, {b.input(huge), b.input(huge)}, options, huge);
  EXPECT_EQ(StaticTypes(b.model(), b.graph(), Topology(b.graph())).facts(0).macs, INT64_MAX);
}

void disturb(Value& operand) {
  TensorType type = operand ? operand.type() : TensorType();
  if (type.dtype == DType::String || type.dtype == DType::Complex64 || type.isPerChannel())
    type = {};
  switch (pick(0, 4)) {
    case 0: type.shape = pickEach(pick(0, 4), 0, 3); break;
    case 1: type.dtype = pickFrom({DType::Float32, DType::Int32, DType::Int8, DType::Bool}); break;
    case 2:
      type = quantized(pickFrom({DType::Int8, DType::Uint8, DType::Int16}), type.shape, 0.1);
      break;
    case 3:
      if (type.rank() > 0) type.shape[pick(0, type.rank() - 1)] = pick(0, 4);
      break;
    default: break;
  }
  const Value small = ints(type.shape, pickEach(type.count(), -2, 4));
  operand = Value(type, cast(small, type.dtype).bytes());
}

// Under the sanitizers, this also shows that no kernel reads or writes past what its rule allows.
TEST(Operators, RefuseDisturbedOperandsOrGiveWhatTheRuleForesaw) {
  int runs = 0;
  forAll(5000, [&] {
    OperatorCase example = allCases()[pick(0, std::ssize(allCases()) - 1)];
    disturb(example.inputs[pick(0, std::ssize(example.inputs) - 1)]);
    const ModelPtr model = example.model();
    const Graph& graph = model->graphs[0];
    const StaticTypes types(*model, graph, Topology(graph));
    std::vector<Value> results;
    if (!errorOf([&] { results = runModel(model, {}); }).empty()) return;
    ++runs;
    require(types.facts(0).problem.empty(), "{} runs, but {}", labelOf(example),
            types.facts(0).problem);
    const std::vector<Value> again = runModel(model, {});
    for (size_t i = 0; i < results.size(); ++i) {
      require(formatType(results[i].type()) == formatType(types.type(graph.outputs[i])),
              "{} gives {}", labelOf(example), formatType(results[i].type()));
      require(identical(results[i], again[i]), "{} leaves elements unwritten", labelOf(example));
    }
  });
  EXPECT_GT(runs, 1000);
}

std::string formatRoles(const std::vector<Role>& roles) {
  std::vector<std::string> names;
  for (const Role& role : roles) {
    const std::string name = fmt::format("{}{}", role.name, role.repeats ? "…" : "");
    names.push_back(role.isOptional ? "[" + name + "]" : name);
  }
  return join(names);
}

std::string operatorTables() {
  std::string text;
  for (int category = 0; category < kCategoryCount; ++category) {
    std::set<std::string> rows;
    for (const OpEntry& entry : allOperators()) {
      if (entry.category != static_cast<Category>(category)) continue;
      const bool isVariant = entry.code != Op::Custom && !entry.customCode.empty();
      const std::string_view note = !entry.canRun()                    ? "no kernel"
                                    : entry.has(Trait::MovesData)      ? "moves data"
                                    : entry.has(Trait::HasState)       ? "has state"
                                    : entry.has(Trait::StaysAsWritten) ? "stays as written"
                                                                       : "";
      rows.insert(fmt::format("| `{}`{} | {} | {} | {} |\n",
                              operatorName(entry.code, entry.customCode),
                              isVariant ? fmt::format(" ({})", entry.customCode) : "",
                              formatRoles(entry.inputRoles), formatRoles(entry.outputRoles), note));
    }
    text +=
        fmt::format("\n### {}\n\n| Operator | Inputs | Outputs | |\n|---|---|---|---|\n{}",
                    nameOf(static_cast<Category>(category)), join({rows.begin(), rows.end()}, ""));
  }
  return text;
}

TEST(Operators, AreListedInTheManual) {
  const std::string path = CIRCLESCOPE_SOURCE_DIR "/docs/operators.md";
  const std::string marker = "<!-- The rest is generated from the operator table. -->\n";
  const std::string page = contentOf(path);
  const std::string current = page.substr(0, page.find(marker)) + marker + operatorTables();
  if (std::getenv("CIRCLESCOPE_UPDATE_DOCS") != nullptr) writeFile(path, current);
  EXPECT_TRUE(contentOf(path) == current) << "run this test with CIRCLESCOPE_UPDATE_DOCS=1";
}

}  // namespace
}  // namespace cs::test
