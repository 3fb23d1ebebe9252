#include <gmock/gmock.h>

#include <numeric>

#include "core/diagnose/compare/comparison.h"
#include "core/diagnose/tokens/token_scores.h"
#include "core/ir/constant.h"
#include "core/ir/convert.h"
#include "core/run/generation/attention_maps.h"
#include "core/workspace/session_commands.h"
#include "tests/core/property.h"
#include "tests/support/language_models.h"
#include "tests/support/model_builder.h"
#include "tests/support/run_model.h"

namespace cs::test {
namespace {

using testing::ElementsAre;
using testing::FloatNear;
using testing::HasSubstr;
using testing::Pointwise;
using Caching = DecoderPlan::Caching;
using Weights = DecoderPlan::Weights;

ModelPtr decoder(const DecoderPlan& plan = {}) {
  return std::make_shared<Model>(decoderModel(plan));
}

GenerationPtr generated(const ModelPtr& model, const GenerationRequest& request,
                        Observer* hooks = nullptr) {
  return generate(openPrompt(model, {}, request)->prompt()->start(), {.hooks = hooks});
}

std::vector<std::string> turnsOf(const Generation& generation) {
  std::vector<std::string> turns;
  for (const auto& turn : generation.done())
    turns.push_back(fmt::format("{} {}-{}", turn->stage->signature, turn->first, turn->end));
  return turns;
}

std::vector<float> lastProbabilities(const Generation& generation) {
  std::vector<float> shares;
  for (const auto [token, probability] : generation.done().back()->candidates)
    shares.push_back(probability);
  return shares;
}

void go(Session& session, const Goal& goal) {
  session.resume(goal);
  session.advance();
}

struct Results : Observer {
  void afterOperator(const OperatorEvent& event) override { bySteps.push_back(event.outputs[0]); }
  std::vector<Value> bySteps;
};

TEST(Generating, AnyStepsAcrossTokensGiveTheBitsOfAPlainGeneration) {
  forAll(25, [] {
    const ModelPtr model =
        decoder({.layers = 1,
                 .weights = pickFrom({Weights::Float, Weights::Int4, Weights::Blocks}),
                 .caching = pickFrom({Caching::Builtin, Caching::Custom, Caching::Hidden})});
    const GenerationRequest request{.tokens = pickEach(pick(1, 7), 0, 49), .steps = pick(1, 9)};
    Results plain;
    const GenerationPtr expected = generated(model, request, &plain);
    Session session;
    session.open(model);
    session.setInputs({.generation = request});
    session.setHistoryBudget(pickFrom<int64_t>({0, 20'000, 200'000, 1 << 30}));
    for (int move = 0; move < 30; ++move) {
      using enum Goal::Kind;
      const Goal::Kind kind = pickFrom({StepBack, StepBack, StepInto, Token, Position});
      go(session,
         {.kind = kind, .position = pick(0, kind == Token ? 16 : std::ssize(plain.bySteps))});
      const RunStatus run = session.state().run;
      if (run.position == 0) continue;
      const NodeRef last = run.timeline[run.position - 1].node;
      require(identical(session.value({last.graph, session.facts().node(last).output()}),
                        plain.bySteps.at(run.position - 1)),
              "step {} differs", run.position);
    }
    go(session, {.kind = Goal::Kind::Token, .position = 99});
    const Generation& end = *session.state().run.generation;
    require(end.tokens() == expected->tokens() &&
                lastProbabilities(end) == lastProbabilities(*expected),
            "it ends otherwise");
  });
}

TEST(Generating, ThePrefillIsTheNarrowestThatHoldsTheRest) {
  const ModelPtr model = decoder({.prefills = {8, 2, 4}});
  EXPECT_THAT(turnsOf(*generated(model, {.tokens = {1, 2, 3, 4}, .steps = 2})),
              ElementsAre("prefill_4 0-3", "decode 3-4", "decode 4-5"));
  // A second prefill of 8 would end just with the cache.
  EXPECT_THAT(turnsOf(*generated(model, {.tokens = Ints(15, 1), .steps = 1})),
              ElementsAre("prefill_8 0-8", "prefill_8 8-14", "decode 14-15"));
  // One more of 6 would be written past the cache's end.
  EXPECT_THAT(turnsOf(*generated(decoder({.prefills = {6}}), {.tokens = Ints(14, 1), .steps = 1})),
              ElementsAre("prefill_6 0-6", "prefill_6 6-12", "decode 12-13", "decode 13-14"));
}

TEST(Generating, NeitherPrefillNorTheKindOfCacheChangesTheResult) {
  GenerationRequest request{.tokens = {3, 1, 4, 1, 5, 9, 2}, .steps = 6, .prefill = "none"};
  const GenerationPtr expected = generated(decoder(), request);
  request.prefill.clear();
  for (const Caching caching : {Caching::Builtin, Caching::Custom, Caching::Hidden}) {
    const GenerationPtr actual = generated(decoder({.caching = caching}), request);
    EXPECT_EQ(actual->tokens(), expected->tokens());
    EXPECT_THAT(lastProbabilities(*actual),
                Pointwise(FloatNear(1e-5F), lastProbabilities(*expected)));
  }
}

TEST(Generating, EndsWhenTheCacheIsFull) {
  const GenerationPtr full = generated(decoder(), {.tokens = Ints(10, 1), .steps = 99});
  EXPECT_EQ(full->added().size(), 7);
  EXPECT_THAT(full->remark(), HasSubstr("no more than 16"));
}

TEST(Generating, PortsWithOtherNamesAreWiredByHand) {
  Model model = decoderModel({.prefills = {}});
  for (Signature::Entry& port : model.signatures[0].inputs) port.name = "in_" + port.name;
  const ModelPtr renamed = std::make_shared<Model>(model);
  GenerationRequest request{.tokens = {3, 1}, .steps = 4};
  const Ints expected = generated(decoder({.prefills = {}}), request)->tokens();
  EXPECT_THAT(errorOf([&] { generated(renamed, request); }),
              HasSubstr("'in_mask' cannot be paired"));
  request.wires = {{"*mask", "@mask"}, {"in_input_pos", "@positions"}, {"in_tokens", "@tokens"}};
  for (const std::string name : {"kv_cache_k_0", "kv_cache_v_0", "kv_cache_k_1", "kv_cache_v_1"})
    request.wires.push_back({"in_" + name, name});
  EXPECT_EQ(generated(renamed, request)->tokens(), expected);
  request.wires.back().source = "logits";
  EXPECT_THAT(errorOf([&] { generated(renamed, request); }), HasSubstr("and not float32[1,1,50]"));
}

TEST(Generating, ACacheOfAnotherLengthThanItsOutputSlides) {
  // The first output is the cache with the token after it, and the second the token alone.
  ModelBuilder b;
  const TensorId token = b.input({DType::Int32, {1, 1}}, "tico::input_ids");
  b.input({DType::Int32, {1, 4}}, "tico::attention_mask");
  const TensorId cache = b.input({DType::Int32, {1, 3}}, "cache");
  b.output(b.op(Op::Concatenation, {cache, token}, Options::of(ConcatenationOptions{.axis = 1})));
  b.output(b.op(Op::Abs, {token}));
  b.output(b.op(Op::Neg, {b.constant(ramp({1, 9}))}, {}, "logits"));
  for (const char* output : {"0", "1"}) {
    const GenerationPtr end =
        generated(b.build(), {.tokens = {5, 7, 8}, .steps = 0, .wires = {{"cache", output}}});
    EXPECT_THAT(numbersOf(end->inputs()[1]), ElementsAre(0, 1, 1, 1));
    EXPECT_THAT(numbersOf(end->inputs()[2]), ElementsAre(0, 5, 7));
    EXPECT_THAT(numbersOf(end->caches().at("cache")), ElementsAre(5, 7, 8));
  }
}

TEST(Generating, AModelWithoutACacheGetsAllTheTokensAgain) {
  // The likeliest token after each is the sum of all up to it.
  ModelBuilder b;
  const TensorId sums =
      b.op(Op::Cumsum, {b.input({DType::Int32, {1, 4}}, "tokens"), b.constant(ints({}, {1}))});
  b.output(b.op(
      Op::OneHot,
      {sums, b.constant(ints({}, {20})), b.constant(floats({}, {1})), b.constant(floats({}, {0}))},
      Options::of(OneHotOptions{.axis = -1})));
  EXPECT_THAT(generated(b.build(), {.tokens = {1, 2}})->tokens(), ElementsAre(1, 2, 3, 6, 12));
}

TEST(Generating, BreaksAtATokenAndShowsWhatIsThereSoFar) {
  for (const Caching caching : {Caching::Builtin, Caching::Custom}) {
    Session session;
    session.open(decoder({.caching = caching}));
    session.setInputs({.generation = GenerationRequest{.tokens = {1, 2, 3, 4}, .steps = 6}});
    toggleBreakpointAtToken(session, 5);
    go(session, {});
    const RunStatus run = session.state().run;
    EXPECT_EQ(run.stop.message, "Before token 5");
    EXPECT_EQ(run.position, run.firstStep);

    const Value map = session.attentionMap(1);
    ASSERT_THAT(map.shape(), ElementsAre(4, 6, 6));
    for (int64_t row = 0; row < int64_t{4} * 6; ++row) {
      const auto shares = map.as<float>().subspan(6 * row, 1 + row % 6);
      const float sum = std::accumulate(shares.begin(), shares.end(), 0.0F);
      EXPECT_TRUE(row % 6 == 5 ? std::isnan(sum) : std::abs(sum - 1) < 1e-5) << row;
    }
    const Numbers sizes = numbersOf(cacheMap(*run.generation).sizes.entry(0));
    EXPECT_EQ(std::ranges::find(sizes, 0) - sizes.begin(), 5);
    go(session, {});
    EXPECT_EQ(session.state().run.phase, RunStatus::Phase::Finished);
  }
}

TEST(Generating, AnEditedLogitChangesTheTokensAfterIt) {
  Session session;
  session.open(decoder());
  session.setInputs({.generation = GenerationRequest{.tokens = {1, 2}, .steps = 4}});
  go(session, {.kind = Goal::Kind::Token, .position = 2});
  std::vector<float> logits(50);
  logits[42] = 9;
  const int32_t graph = session.state().entry.graph;
  session.replaceValue({graph, session.facts().graph(graph).outputs.back()},
                       floats({1, 1, 50}, logits));
  go(session, {.kind = Goal::Kind::Token, .position = 99});
  EXPECT_EQ(session.state().run.generation->tokens(),
            generated(decoder(), {.tokens = {1, 2, 42}, .steps = 3, .prefill = "none"})->tokens());
}

ComparisonPtr compared(const Model& model, const ModelPtr& reference) {
  Session session;
  session.open(std::make_shared<Model>(model));
  session.setInputs({.generation = GenerationRequest{.tokens = {3, 1, 4, 1, 5}, .steps = 6}});
  session.setReference({.path = "reference", .model = reference});
  return session.compare();
}

Model withDoubledWeights(Model model, int32_t graph, const std::string& layer) {
  for (TensorId id = 0; model.graphs[graph].hasTensor(id); ++id) {
    Tensor& tensor = model.graphs[graph].tensors[id];
    if (tensor.name != layer + "/weights") continue;
    Value doubled = decodeConstant(model.graphs[graph], id).clone();
    for (float& weight : doubled.writable<float>()) weight *= 2;
    tensor = makeConstant(tensor.name, doubled);
  }
  return model;
}

TEST(ComparingTokens, AWrongCacheIsFoundAtTheTurnThatWroteIt) {
  for (const Caching caching : {Caching::Builtin, Caching::Custom}) {
    const ModelPtr reference = decoder({.caching = caching});
    for (const auto& [graph, token] : {std::pair(0, 0), {1, 4}}) {
      const ComparisonPtr found =
          compared(withDoubledWeights(*reference, graph, "layer_1/value"), reference);
      ASSERT_EQ(found->outcome, Diagnosis::Fault) << found->verdict();
      EXPECT_EQ(found->graph, graph);
      EXPECT_EQ(found->shownToken, token);
      EXPECT_EQ(nodeName(found->comparedGraph(), found->comparedGraph().nodes[*found->culprit]),
                "layer_1/value");
      EXPECT_THAT(found->verdict(), HasSubstr("kv_cache_v_1"));
    }
  }
}

TEST(ComparingTokens, ACacheInsideTheModelIsBroughtUpToTheTurn) {
  const ModelPtr reference = decoder({.caching = Caching::Hidden});
  EXPECT_EQ(compared(*reference, reference)->outcome, Diagnosis::Rounding);
  // With a single token to attend to, a wrong key shows only in the key.
  const ComparisonPtr found = compared(withDoubledWeights(*reference, 1, "layer_0/key"), reference);
  ASSERT_TRUE(found->culprit) << found->verdict();
  EXPECT_EQ(nodeName(found->comparedGraph(), found->comparedGraph().nodes[*found->culprit]),
            "layer_0/key");
}

TEST(ComparingTokens, PortsArePairedByTheirSignatureNames) {
  const ModelPtr reference = decoder();
  Model reordered = *reference;
  for (Graph& graph : reordered.graphs) {
    std::ranges::reverse(graph.inputs);
    for (const TensorId id : graph.inputs) graph.tensors[id].name.clear();
  }
  const ComparisonPtr same = compared(reordered, reference);
  EXPECT_EQ(same->outcome, Diagnosis::Rounding) << same->verdict();
  EXPECT_EQ(same->tokens->agreement(), 1);
  EXPECT_THAT(same->verdict(),
              HasSubstr("Operators were examined at tokens 0 to 3 (prefill_4), token 4"));
}

}  // namespace
}  // namespace cs::test
