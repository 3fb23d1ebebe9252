#include "core/format/model_file.h"

#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>

#include "core/base/error.h"
#include "core/base/zip_archive.h"
#include "core/format/fields.gen.h"
#include "core/format/flat_writer.h"
#include "core/format/one_tables.h"
#include "core/ir/buffer.h"
#include "core/ir/constant.h"
#include "core/ops/save_notices.h"
#include "core/passes/save_plan.h"
#include "core/workspace/file_uses.h"
#include "tests/support/model_builder.h"
#include "tests/support/model_bytes.h"
#include "tests/support/run_model.h"
#include "tests/support/temp_folder.h"

namespace cs::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
namespace fs = std::filesystem;

/// Its only tensor is a constant.
Model holding(float number) {
  ModelBuilder b;
  b.output(b.constant(floats({}, {number})));
  return b.model();
}

double numberIn(const Model& model) { return numbersOf(decodeConstant(model.graphs[0], 0))[0]; }

/// A file with one float32 scalar, for what our writer never writes. `finish` adds to the tables of
/// the tensor and the model.
std::string rawModel(FunctionRef<void(fb::Builder&, fb::TableWriter&, fb::TableWriter&)> finish) {
  fb::Builder builder;
  fb::TableWriter tensor(builder);
  fb::TableWriter model(builder);
  finish(builder, tensor, model);
  const fb::Offset graph =
      fb::TableWriter(builder).set(fb::SubGraph::tensors, std::vector{tensor.finish()}).finish();
  builder.Finish(model.set(fb::Model::subgraphs, std::vector{graph}).finish(), "TFL3");
  return std::string(asText(builder.GetBufferPointer(), builder.GetSize()));
}

std::string withExternalBuffer(const std::string& name) {
  return rawModel([&](fb::Builder& builder, fb::TableWriter& tensor, fb::TableWriter& model) {
    using Entry = fb::ExternalBuffer;
    tensor.set(fb::Tensor::externalBuffer, 7);
    model.set(
        fb::Model::externalBufferGroups,
        std::vector{fb::TableWriter(builder).set(fb::ExternalBufferGroup::name, name).finish()});
    model.set(fb::Model::externalBuffers, std::vector{fb::TableWriter(builder)
                                                          .set(Entry::id, 7)
                                                          .set(Entry::offset, 2)
                                                          .set(Entry::length, 4)
                                                          .finish()});
  });
}

class ModelFile : public testing::Test {
 protected:
  Model open(const std::string& name, std::string_view content) const {
    return loadModel(folder_.write(name, content));
  }

  TempFolder folder_;
  const std::string one_{"\0\0\x80\x3f", 4};
};

TEST_F(ModelFile, OpensCArrays) {
  std::string hex;
  std::string decimal;
  for (const unsigned char byte : bytesOf(holding(5))) {
    hex += fmt::format("0x{:02x}, ", byte);
    decimal += fmt::format("{}, // }}\r\n", byte);
  }
  EXPECT_EQ(numberIn(open("a.cc", "unsigned char m[] = {" + hex + "};\nint m_len = 3;")), 5);
  EXPECT_EQ(numberIn(open("a.h",
                          "\xef\xbb\xbf/* { */ namespace n { int s[] = {1, 2};\n"
                          "alignas(16) const uint8_t m[] {" +
                              decimal + "}; }")),
            5);
  EXPECT_THAT(errorOf([&] { open("b.cc", "m[] = {" + hex); }),
              HasSubstr("b.cc: the model's C array has no closing brace"));
  EXPECT_THAT(errorOf([&] { open("b.cc", "// old Mac\rm[] = {\r" + hex + "0x100, 0};"); }),
              HasSubstr("b.cc: line 3: the model's C array has '0x100' where"));
  EXPECT_THAT(errorOf([&] { open("b.cc", "int sizes[] = {1, 2};"); }),
              HasSubstr("b.cc: not a Circle or TFLite model: it is text without a C array"));
  EXPECT_THAT(errorOf([&] { open("c.cc", "{" + hex + "}{" + hex + "}"); }),
              HasSubstr("defines 2 models"));
}

TEST_F(ModelFile, OpensEachModelOfATask) {
  const auto entry = [](const char* name, float number) {
    return ZipEntry{name, {Bytes::copyOf(bytesOf(holding(number)))}};
  };
  const Bytes inner = writeZipToMemory({entry("c.tflite", 3)});
  const Bytes task =
      writeZipToMemory({{"notes.txt", {}}, entry("a.tflite", 1), {"b.task", {inner}}});
  const std::string path = folder_.write("x.task", std::string(2, '\0').append(task.text()));
  EXPECT_THAT(bundledModels(path), ElementsAre(path + "#a.tflite", path + "#b.task/c.tflite"));
  EXPECT_EQ(numberIn(loadModel(path)), 1);
  EXPECT_THAT(loadModel(path).readWarnings, ElementsAre(HasSubstr("add #NAME")));
  EXPECT_EQ(numberIn(loadModel(path + "#b.task/c.tflite")), 3);
  EXPECT_THAT(errorOf([&] { loadModel(path + "#z"); }),
              HasSubstr("holds only a.tflite, b.task/c.tflite"));
}

TEST_F(ModelFile, ReadsExternalBuffersOnlyInsideItsFolder) {
  const std::string outside = folder_.write("outside.bin", "xx" + one_);
  folder_.write("model/data/w.bin", "xx" + one_);
  fs::create_symlink(outside, folder_ / "model/link.bin");
  const Model split = open("model/m.tflite", withExternalBuffer("data/w.bin"));
  EXPECT_THAT(split.readWarnings, ElementsAre(HasSubstr("in data/w.bin")));
  saveModel(split, folder_ / "whole.tflite");
  EXPECT_EQ(numberIn(loadModel(folder_ / "whole.tflite")), 1);
  for (const std::string& name : std::vector<std::string>{"../outside.bin", outside, "link.bin"}) {
    const Model model = open("model/m.tflite", withExternalBuffer(name));
    EXPECT_THAT(errorOf([&] { numberIn(model); }), HasSubstr("lies outside the model's folder"))
        << name;
    EXPECT_THAT(errorOf([&] { saveModel(model, folder_ / "no.tflite"); }),
                HasSubstr("without the data of"));
  }
}

TEST_F(ModelFile, ReadsABufferPastFourGibibytes) {
  constexpr int64_t kOffset = int64_t{5} << 30;
  const std::string path = folder_.write(
      "m.tflite", rawModel([&](auto& builder, auto& tensor, auto& model) {
        tensor.set(fb::Tensor::buffer, 1);
        const fb::Offset far = fb::TableWriter(builder)
                                   .set(fb::Buffer::offset, kOffset)
                                   .set(fb::Buffer::size, 4)
                                   .finish();
        model.set(fb::Model::buffers, std::vector{fb::TableWriter(builder).finish(), far});
      }));
  // The gap is a hole, which takes no room on disk.
  fs::resize_file(path, kOffset);
  EXPECT_THAT(errorOf([&] { numberIn(loadModel(path)); }), HasSubstr("past the end of the file"));
  std::ofstream(path, std::ios::app) << one_;
  EXPECT_EQ(numberIn(loadModel(path)), 1);
}

TEST_F(ModelFile, SavesOverTheFileThatItStillReadsFrom) {
  const Model model = open("m.tflite", bytesOf(holding(5), 0));
  saveModel(model, folder_ / "m.tflite");
  EXPECT_EQ(numberIn(loadModel(folder_ / "m.tflite")), 5);
  saveModel(holding(6), folder_ / "m.tflite");
  EXPECT_EQ(numberIn(model), 5);
}

TEST_F(ModelFile, AFailedSaveLeavesTheOldFile) {
  const Model model = open("m.tflite", bytesOf(holding(5), 0));
  std::ofstream(folder_ / "m.tflite") << "exported again";
  const std::string target = folder_.write("target.circle", "old");
  EXPECT_THAT(errorOf([&] { saveModel(model, target); }),
              HasSubstr("has changed since it was opened"));
  EXPECT_EQ(contentOf(target), "old");
}

TEST_F(ModelFile, SaysWhatASaveWouldDrop) {
  const Model model =
      open("m.tflite",
           rawModel([](auto&, auto& tensor, auto&) { tensor.set(fb::Scalar<int32_t>{20, 0}, 1); }));
  EXPECT_THAT(saveNotices(model, "a.tflite"), ElementsAre(HasSubstr("field 20 of Tensor")));
  EXPECT_THAT(saveNotices(holding(1), "a.circle"), IsEmpty());
  EXPECT_THAT(planSave(model, folder_ / "m.tflite").objection, HasSubstr("cannot account for"));
}

TEST_F(ModelFile, AFieldThatIsNeverReadIsNoStrayByte) {
  const Model model = open("m.tflite", rawModel([](auto& builder, auto&, auto& root) {
                             using Code = fb::OperatorCode;
                             fb::TableWriter code(builder);
                             code.set(Code::deprecatedBuiltinCode, 9).set(Code::builtinCode, 9);
                             root.set(fb::Model::operatorCodes, std::vector{code.finish()});
                           }));
  EXPECT_THAT(model.file.strayBytes, IsEmpty());
}

TEST_F(ModelFile, NoOutputReplacesAnExternalBufferFile) {
  const std::string data = folder_.write("data.circle", std::string(64, 'x'));
  const Model model = open("m.tflite", withExternalBuffer("data.circle"));
  EXPECT_EQ(planSave(model, data).objection, "it holds the data of m.tflite");
  EXPECT_THAT(
      errorOf([&] { requireSafeOutputs({.model = folder_ / "m.tflite", .outputs = {{data}}}); }),
      HasSubstr("would replace the model's data"));
}

TEST_F(ModelFile, SaysWhatWillRunDifferentlyAfterConverting) {
  const auto noticesFor = [](Op code, const TensorType& input, const Value& constant,
                             const TensorType& output) {
    ModelBuilder b;
    b.op(code, {b.input(input), b.constant(constant)}, {}, output);
    EXPECT_THAT(saveNotices(b.model(), "a.tflite"), IsEmpty());
    return saveNotices(b.model(), "a.circle");
  };
  const TensorType bytes = quantized(DType::Int8, {1, 1}, 1);
  const TensorType words = quantized(DType::Int16, {1, 1}, 1);
  EXPECT_THAT(noticesFor(Op::FullyConnected, f32({1, 1}), noise(bytes, 1), f32({1, 1})),
              ElementsAre(HasSubstr(
                  "in a .circle file, integer weights with float inputs run dequantized")));
  EXPECT_THAT(noticesFor(Op::Reshape, bytes, list({1}), quantized(DType::Int8, {1}, 2)),
              ElementsAre(HasSubstr("another scale rescale it")));
  EXPECT_THAT(noticesFor(Op::Add, words, noise(words, 1), words), ElementsAre(HasSubstr("int16")));
  EXPECT_THAT(noticesFor(Op::Add, bytes, noise(bytes, 1), quantized(DType::Int8, {1, 1}, 2)),
              IsEmpty());
}

TEST_F(ModelFile, ConvertsOrListsWhatTheTargetLacks) {
  ModelBuilder b(Format::Circle);
  b.model().version = 0;
  const TensorId x = b.input({DType::Uint4, {1}});
  saveModel(b.model(), folder_ / "a.tflite");
  const Model converted = loadModel(folder_ / "a.tflite");
  EXPECT_EQ(converted.graphs[0].tensors[0].type.dtype, DType::Uint4);
  EXPECT_EQ(converted.version, 3);

  for (int i = 0; i < 2; ++i) b.op(Op::RmsNorm, {x, x}, {}, {DType::Mxfp4, {1}});
  EXPECT_THAT(errorOf([&] { saveModel(b.model(), folder_ / "b.tflite"); }),
              AllOf(HasSubstr("element type mxfp4, in t1 and 1 more"),
                    HasSubstr("operator RMS_NORM, in operator 0")));
  EXPECT_FALSE(fs::exists(folder_ / "b.tflite"));
  Model twoBit = holding(1);
  twoBit.graphs[0].tensors[0].type.dtype = DType::Int2;
  EXPECT_THAT(errorOf([&] { saveModel(twoBit, folder_ / "b.circle"); }),
              HasSubstr("element type int2"));
}

TEST_F(ModelFile, KeepsOrigins) {
  ModelBuilder b(Format::Circle);
  b.op(Op::Neg, {b.op(Op::Abs, {b.input(f32({}))}, {}, "first")}, {}, "second");
  Model model = *b.build();
  model.graphs[0].nodes[1].origins = {0, 1};
  writeOrigins(model);
  const Model copy = open("m.circle", bytesOf(model));
  EXPECT_THAT(copy.graphs[0].nodes[1].origins, ElementsAre(0, 1));
  EXPECT_EQ(copy.sources.at(1), "second");
}

TEST(ExecutionPlan, IsKeyedByOnesWalkFromTheOutputs) {
  // Axis 0, input 1, SPLIT 2, its outputs 3 and 4, the absent bias 5, FULLY_CONNECTED 6, output 7.
  ModelBuilder b(Format::Circle);
  const TensorId halves[] = {b.tensor(f32({1, 1})), b.tensor(f32({1, 1}))};
  b.output(b.op(Op::FullyConnected, {halves[0], halves[1], kNoTensor}));
  b.add({.code = Op::Split,
         .inputs = {b.constant(ints({}, {0})), b.input(f32({2, 1}))},
         .outputs = {halves[0], halves[1]}});
  std::vector<uint32_t> table{8};
  for (uint32_t key = 0; key < 8; ++key) table.insert(table.end(), {key, 2, key, 100 * key});
  const auto withTable = [&](int64_t words) {
    b.model().metadata = {{std::string(kExecutionPlanTable),
                           std::make_shared<Buffer>(Bytes::copyOf(asText(table.data(), words)))}};
    return readExecutionPlan(b.model());
  };
  const std::map<NodeId, PlanEntry> plan = withTable(std::ssize(table));
  EXPECT_EQ(plan.at(1).order, 2);
  EXPECT_THAT(plan.at(0).offsets, ElementsAre(600));
  EXPECT_THAT(errorOf([&] { withTable(9); }), HasSubstr("ends early"));
}

}  // namespace
}  // namespace cs::test
