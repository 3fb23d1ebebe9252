#include "core/format/bundles.h"

#include <gmock/gmock.h>

#include "core/base/atomic_file.h"
#include "core/base/zip_archive.h"
#include "core/format/model_file.h"
#include "core/ir/convert.h"
#include "core/run/generation/generating.h"
#include "tests/core/property.h"
#include "tests/support/language_models.h"
#include "tests/support/model_builder.h"
#include "tests/support/run_model.h"
#include "tests/support/temp_folder.h"

namespace cs::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr auto kStories = CIRCLESCOPE_SOURCE_DIR "/resources/examples/stories.litertlm";

class Bundles : public testing::Test {
 protected:
  Bytes bytesOf(const Model& model) const {
    saveModel(model, folder / "scratch.tflite");
    return ByteSource::open(folder / "scratch.tflite").readAll();
  }

  /// x * factor + mask, and a second result that a cache takes part in.
  void writeLayer(const std::string& name, int64_t tokens, float factor) const {
    ModelBuilder b(Format::Circle);
    const TensorType hidden = f32({1, tokens, 2});
    const TensorId x = b.input(hidden, "tico::hidden_states");
    const TensorId mask = b.input(hidden, "tico::attention_mask");
    const TensorId cache = b.input(hidden, "tico::past_key_value_0");
    b.output(b.op(Op::Add, {b.op(Op::Mul, {x, b.constant(floats({1}, {factor}))}), mask}));
    b.output(b.op(Op::Add, {x, cache}));
    saveModel(b.model(), folder / (name + ".f32.circle"));
  }

  TempFolder folder;
};

TEST_F(Bundles, AnyDamageToAHeaderOpensOrGivesAnError) {
  const std::string whole(ByteSource::open(kStories).readAll().text());
  forAll(300, [&] {
    std::string damaged = whole;
    damaged[pick(8, 250)] = static_cast<char>(pick(0, 255));
    std::optional<Model> model;
    const std::string error = errorOf([&] { model = parseModel(Bytes::copyOf(damaged)); });
    require(model || error.find("bundle") != std::string::npos || error.starts_with("section"),
            "the message is {}", error);
  });
  EXPECT_THAT(errorOf([&] { parseModel(Bytes::copyOf(whole.substr(0, 100'000))); }),
              HasSubstr("the bundle is damaged: section 1, a TFLite model, is said to lie"));
}

TEST_F(Bundles, ALargeModelInATaskIsReadInPlaceAndSavedBack) {
  const Model large = decoderModel({.vocabulary = 40'000});
  const Bytes note = Bytes::copyOf("settings");
  writeZipFile(folder / "a.task",
               {{"METADATA", {note}}, {"TF_LITE_PREFILL_DECODE", {bytesOf(large)}}});
  Model model = loadModel(folder / "a.task");
  EXPECT_GT(model.file.bundle->sections[1].bytes.offset(), 0);
  model.description = "edited";
  saveModel(model, folder / "a.task");
  const ZipReader saved(ByteSource::open(folder / "a.task"));
  EXPECT_THAT(saved.names(), ElementsAre("METADATA", "TF_LITE_PREFILL_DECODE"));
  EXPECT_EQ(saved.read(0).text(), note.text());
  EXPECT_EQ(parseModel(saved.read(1)).description, "edited");
  EXPECT_THAT(errorOf([&] { saveModel(model, folder / "a.litertlm"); }),
              HasSubstr("choose .tflite"));
}

TEST_F(Bundles, AnEmbedderOfTheBundleFeedsADecoder) {
  const Model whole = decoderModel({.prefills = {}});
  Model decoder = whole;
  Graph& graph = decoder.graphs[0];
  Model embedder{.format = Format::Tflite, .graphs = {graph}};
  // The first three operators turn the token into its embedding.
  Signature::Entry& port =
      *std::ranges::find(decoder.signatures[0].inputs, "tokens", &Signature::Entry::name);
  const TensorId embedding = graph.nodes[2].output();
  embedder.graphs[0].nodes.resize(3);
  embedder.graphs[0].inputs = {port.tensor};
  embedder.graphs[0].outputs = {embedding};
  graph.nodes.erase(graph.nodes.begin(), graph.nodes.begin() + 3);
  std::ranges::replace(graph.inputs, port.tensor, embedding);
  port = {"embeddings", embedding};
  writeZipFile(folder / "a.task", {{"TF_LITE_EMBEDDER", {bytesOf(embedder)}},
                                   {"TF_LITE_PREFILL_DECODE", {bytesOf(decoder)}}});
  const auto tokensOf = [](const Model& model) {
    return generate(openPrompt(std::make_shared<Model>(model), {}, {.tokens = {3, 1}, .steps = 5})
                        ->prompt()
                        ->start(),
                    {})
        ->tokens();
  };
  EXPECT_EQ(tokensOf(loadModel(folder / "a.task")), tokensOf(whole));
  EXPECT_THAT(errorOf([&] { tokensOf(decoder); }), HasSubstr("only a bundle"));
}

TEST_F(Bundles, SettingsNameTheStartAndTheStops) {
  using namespace std::string_literals;
  // A start of ids {300}, packed, and a stop by its text.
  const std::string message = "\x0a\x06\x0a\x04\x0a\x02\xac\x02\x12\x05\x12\x03<e>"s;
  const ByteSource bytes(Bytes::copyOf(message));
  const SpecialTokens tokens =
      specialTokensOf({Bundle::Kind::LiteRtLm,
                       bytes,
                       {{"metadata", Bundle::Section::Content::Settings, "", bytes}}});
  EXPECT_THAT(tokens.start->ids, ElementsAre(300));
  EXPECT_EQ(tokens.stops.at(0).text, "<e>");
}

TEST_F(Bundles, AFolderOfLayersIsOneChain) {
  ModelBuilder embedding(Format::Circle);
  const TensorId ids = embedding.input({DType::Int32, {1, 1}}, "tico::input_ids");
  embedding.output(embedding.op(Op::Gather, {embedding.constant(ramp({3, 2})), ids}));
  embedding.graph().tensors[ids].signature = {1, -1};
  embedding.graph().tensors.back().signature = {1, -1, 2};
  saveModel(embedding.model(), folder / "token_embedding.f32.circle");
  ModelBuilder head(Format::Circle);
  head.output(head.op(Op::Neg, {head.input(f32({1, 1, 2}))}));
  saveModel(head.model(), folder / "lm_head.f32.circle");
  writeLayer("decoder_layer_decode_0", 1, 2);
  writeLayer("decoder_layer_decode_1", 1, 10);
  writeLayer("decoder_layer_prefill_0", 2, 3);

  const ModelPtr chain = std::make_shared<Model>(loadModel(folder / ""));
  std::vector<std::string> ports;
  for (const Signature::Entry& port : chain->signatures.at(0).inputs) ports.push_back(port.name);
  EXPECT_THAT(ports, ElementsAre("input_ids", "attention_mask", "layer_0/past_key_value_0",
                                 "layer_1/past_key_value_0"));
  const Value ones = floats({1, 1, 2}, {1, 1});
  const std::vector<Value> outputs = runModel(chain, {ints({1, 1}, {1}), ones, ones, ones});
  EXPECT_THAT(numbersOf(outputs.at(0)), ElementsAre(-51, -71));
  EXPECT_THAT(numbersOf(outputs.at(2)), ElementsAre(6, 8));

  Program program(chain);
  const Value zeros = Value::zeros(f32({1, 2, 2}));
  EXPECT_THAT(numbersOf(Interpreter(program).run(1, {ints({1, 2}, {2, 0}), zeros, zeros})[0]),
              ElementsAre(12, 15, 0, 3));

  writeLayer("decoder_layer_decode_3", 1, 1);
  EXPECT_THAT(errorOf([&] { loadModel(folder / ""); }),
              HasSubstr("decoder_layer_decode_2.f32.circle is missing"));
}

}  // namespace
}  // namespace cs::test
