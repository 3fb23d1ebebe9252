#include "core/format/lookup_tables.h"

#include <flatbuffers/flatbuffers.h>
#include <gmock/gmock.h>

#include "core/analysis/model_facts.h"
#include "core/format/model_reader.h"
#include "tests/support/model_builder.h"
#include "tests/support/model_bytes.h"
#include "tests/support/run_model.h"

namespace cs::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

BufferPtr bufferOf(std::string_view bytes) {
  return std::make_shared<Buffer>(Bytes::copyOf(bytes));
}

/// The metadata for one tensor, laid out as TFLite Micro's schema says.
std::string listOf(int32_t tensor, uint32_t buffer, uint8_t bits) {
  flatbuffers::FlatBufferBuilder builder;
  using Table = flatbuffers::Offset<void>;
  const auto holding = [&](flatbuffers::voffset_t slot, Table child) {
    const auto children = builder.CreateVector(&child, 1);
    const auto start = builder.StartTable();
    builder.AddOffset(slot, children);
    return Table(builder.EndTable(start));
  };
  const auto start = builder.StartTable();
  builder.AddElement(4, tensor);
  builder.AddElement(6, buffer);
  builder.AddElement(8, bits);
  builder.Finish(holding(6, holding(4, builder.EndTable(start))));
  return std::string(asText(builder.GetBufferPointer(), builder.GetSize()));
}

Model parse(const std::string& file) {
  return readFlatModel(ByteSource(Bytes::copyOf(file)), Format::Tflite);
}

/// x + w, where w is the two-bit indices 2, 0, 1 and 2 in buffer 1, and buffer 2 has three values.
Model compressed(const std::string& list) {
  ModelBuilder b;
  const TensorId x = b.input(f32({4}));
  b.output(b.op(Op::Add, {x, b.constant(ramp({4}))}));
  b.graph().tensors[1].data = bufferOf("\x86");
  b.model().metadata = {{"values", std::make_shared<Buffer>(floats({3}, {10, 20, 30}).bytes())},
                        {"COMPRESSION_METADAT?", bufferOf(list)}};
  std::string file = bytesOf(b.model());
  file[file.find("COMPRESSION_METADAT?") + kCompressionMetadata.size() - 1] = 'A';
  return parse(file);
}

TEST(LookupTables, AreDecodedAndOutlastASaveThatRenumbersTheBuffers) {
  Model model = compressed(listOf(1, 2, 2));
  model.metadata.erase(model.metadata.begin());
  model.graphs[0].tensors[0].data = std::make_shared<Buffer>(ramp({4}).bytes());
  for (const Model& each : {model, parse(bytesOf(model))}) {
    const ModelFacts facts(std::make_shared<Model>(each));
    EXPECT_THAT(facts.problems(), testing::IsEmpty());
    EXPECT_THAT(numbersOf(runModel(facts.sharedModel(), {ramp({4})})[0]),
                ElementsAre(30, 11, 22, 33));
  }
}

TEST(LookupTables, ThatAreDamagedAreReported) {
  const auto problemOf = [](const std::string& list) {
    return ModelFacts(std::make_shared<Model>(compressed(list))).problems().at(0).reason;
  };
  EXPECT_THAT(problemOf(listOf(1, 2, 3)), HasSubstr("has 1 bytes where 2 are needed"));
  EXPECT_THAT(problemOf(listOf(1, 2, 0)), HasSubstr("have 0 bits"));
  EXPECT_THAT(problemOf(listOf(1, 9, 2)), HasSubstr("names buffer 9"));
  EXPECT_THAT(errorOf([] { compressed(listOf(7, 2, 2)); }), HasSubstr("lists tensor 7"));

  Model model = compressed(listOf(1, 2, 2));
  model.graphs[0].tensors[1].data = bufferOf("\xFF");
  EXPECT_THAT(errorOf([&] { runModel(std::make_shared<Model>(model), {ramp({4})}); }),
              HasSubstr("entry 3 of a lookup table of 3"));
}

}  // namespace
}  // namespace cs::test
