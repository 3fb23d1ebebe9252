// What a file holds after its FlatBuffer, and what a save makes of it.

#include <flatbuffers/flexbuffers.h>
#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>

#include "core/base/zip_archive.h"
#include "core/format/control_dependencies.h"
#include "core/format/custom_options.h"
#include "core/format/dispatch_options.h"
#include "core/format/model_file.h"
#include "core/format/one_tables.h"
#include "core/ir/buffer.h"
#include "core/passes/extraction.h"
#include "core/passes/hand_edits.h"
#include "core/passes/save_plan.h"
#include "tests/support/model_builder.h"
#include "tests/support/model_bytes.h"
#include "tests/support/run_model.h"
#include "tests/support/sample_models.h"
#include "tests/support/temp_folder.h"

namespace cs::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr size_t kPage = 4096;

struct Place {
  size_t offset;
  size_t size;
};

/// A chain of DISPATCH_OPs that point at these places, followed from kPage on by `tail`.
std::string compiledFile(const std::vector<Place>& places, const std::string& tail,
                         flexbuffers::BitWidth width = flexbuffers::BIT_WIDTH_64) {
  ModelBuilder b;
  TensorId last = b.input(f32({2}));
  for (const Place& place : places) {
    flexbuffers::Builder options;
    options.ForceMinimumBitWidth(width);
    options.Map([&] {
      options.UInt("bytecode_size", place.size);
      options.UInt("bytecode_offset", place.offset);
      options.String("name", "graph");
    });
    options.Finish();
    const TensorId result = b.tensor(f32({2}));
    b.add({.code = Op::Custom,
           .customCode = "DISPATCH_OP",
           .inputs = {std::exchange(last, result)},
           .outputs = {result},
           .customOptions = {options.GetBuffer().begin(), options.GetBuffer().end()}});
  }
  b.output(last);
  std::string file = bytesOf(b.model());
  file.resize(kPage);
  return file + tail;
}

class OutsideBytes : public testing::Test {
 protected:
  Model open(const std::string& content) { return loadModel(folder_.write("in.tflite", content)); }
  std::string save(const Model& model) {
    carryOut(planSave(model, out_));
    return contentOf(out_);
  }
  /// What each operator's options point at in that file.
  std::vector<std::string> bytecodesIn(const std::string& file) {
    std::vector<std::string> bytecodes;
    const Model model = loadModel(folder_.write("look.tflite", file));
    for (const Node& node : model.graphs[0].nodes) {
      const CustomOptions options(node.customOptions);
      EXPECT_EQ(options.text("name"), "graph");
      bytecodes.push_back(
          file.substr(options.integer("bytecode_offset"), options.integer("bytecode_size")));
    }
    return bytecodes;
  }

  TempFolder folder_;
  const std::string in_ = folder_ / "in.tflite";
  const std::string out_ = folder_ / "out.tflite";
};

TEST_F(OutsideBytes, BytecodeIsWrittenOnceWhereItsOperatorsPoint) {
  const Model model = open(compiledFile({{kPage, 6}, {kPage + 16, 3}, {kPage, 6}},
                                        "shared" + std::string(10, '\0') + "own"));
  EXPECT_THAT(planSave(model, in_).notices, IsEmpty());
  EXPECT_EQ(planSave(model, in_).objection, "");
  for (const std::string& file : {save(model), bytesOf(model, -1)}) {
    EXPECT_THAT(bytecodesIn(file), ElementsAre("shared", "own", "shared"));
    EXPECT_EQ(file.find("shared"), file.rfind("shared"));
    EXPECT_EQ(file.find("shared") % kPage, 0);
  }
}

TEST_F(OutsideBytes, BytecodeFollowsAnEditAndACut) {
  const Model model = open(compiledFile({{kPage, 3}, {kPage + 3, 3}}, "onetwo"));
  const Model longer = renameTensor(model, {0, 1}, std::string(3 * kPage, 'x')).model;
  EXPECT_THAT(bytecodesIn(save(longer)), ElementsAre("one", "two"));
  const Cut cut = cutOut(ModelFacts(std::make_shared<Model>(model)), 0, {1});
  EXPECT_THAT(bytecodesIn(save(cut.model)), ElementsAre("two"));
}

TEST_F(OutsideBytes, NarrowOptionsAreWidenedForTheNewOffset) {
  Model model = open(compiledFile({{kPage, 4}}, "code", flexbuffers::BIT_WIDTH_8));
  model.description.assign(100'000, 'x');
  EXPECT_THAT(bytecodesIn(save(model)), ElementsAre("code"));
}

TEST_F(OutsideBytes, EarlyFilesKeepThePlaceInTheirMetadata) {
  const auto padded = [](std::string text, size_t width) {
    return text.append(width - text.size(), '\0');
  };
  const auto entryFor = [&](size_t offset) {
    return "<npu_byte_code>" + padded(std::to_string(offset), 11) + padded("4", 11);
  };
  Model early = open(compiledFile({{0, 0}}, ""));
  early.graphs[0].nodes[0].customOptions = padded("graph", 125) + padded("NPU_BYTE_CODE", 125);
  early.metadata = {{"LiteRtStamp", std::make_shared<Buffer>(Bytes::copyOf("maker"))},
                    {"NPU_BYTE_CODE", std::make_shared<Buffer>(Bytes::copyOf(entryFor(5000)))}};
  const auto model = std::make_shared<Model>(open(padded(bytesOf(early), 5000) + "npu!"));
  const Model cut = cutOut(ModelFacts(model), 0, {0}).model;
  for (const std::string& file : {save(*model), save(cut)}) {
    EXPECT_THAT(file, HasSubstr(entryFor(file.find("npu!"))));
    EXPECT_THAT(file, HasSubstr("maker"));
  }
}

TEST_F(OutsideBytes, MissingBytecodeIsAWarning) {
  EXPECT_THAT(open(compiledFile({{kPage, 4}}, "")).readWarnings,
              ElementsAre(HasSubstr("the bytecode of a DISPATCH_OP is missing")));
}

TEST_F(OutsideBytes, StrayBytesAreKeptAndProtectTheOriginal) {
  const std::string original = compiledFile({{kPage, 4}}, "codeSIGNATURE");
  const Model model = open(original);
  EXPECT_THAT(planSave(model, out_).notices,
              ElementsAre(HasSubstr("in.tflite holds 9 bytes that Circlescope cannot account")));
  EXPECT_TRUE(save(model).ends_with("SIGNATURE"));

  std::filesystem::create_symlink(in_, folder_ / "link.tflite");
  for (const std::string& path : {in_, folder_ / "link.tflite"})
    EXPECT_THAT(errorOf([&] { carryOut(planSave(model, path)); }), HasSubstr("not replaced"));
  EXPECT_EQ(contentOf(in_), original);
  carryOut(planSave(model, in_, {.overwrites = true}));
  EXPECT_EQ(contentOf(in_), contentOf(out_));
}

TEST_F(OutsideBytes, PaddingAndPackedFilesAreAccountedFor) {
  const std::string plain = bytesOf(*makeFloatChain());
  const std::vector<ZipEntry> labels{{"labels.txt", {Bytes::copyOf("cat")}}};
  const std::string joined(writeZipToMemory(labels).text());
  const std::string placed(writeZipToMemory(labels, std::ssize(plain)).text());
  for (const std::string& file :
       {plain + std::string(99, '\0'), plain + std::string(17 << 20, '\0'), plain + joined,
        plain + placed, bytesOf(*makeFloatChain(), 0)})
    EXPECT_THAT(planSave(open(file), in_).notices, IsEmpty());
  EXPECT_THAT(planSave(open(plain + "?" + joined), in_).notices, ElementsAre(HasSubstr("1 byte ")));
}

TEST_F(OutsideBytes, ABundleIsNotReplacedByOneOfItsModels) {
  const Bytes member = Bytes::copyOf(bytesOf(*makeFloatChain()));
  const Model model =
      open(std::string(writeZipToMemory({{"a.tflite", {member}}, {"b.tflite", {member}}}).text()));
  EXPECT_EQ(planSave(model, in_).objection, "it holds more than this model");
}

TEST_F(OutsideBytes, TheOffsetsOfPackedFilesCountFromTheStart) {
  Model model = *makeFloatChain();
  model.packedFiles = {{"labels.txt", Bytes::copyOf("cat")}};
  const std::string file = save(model);
  const Bytes bytes = Bytes::copyOf(file);
  const auto directory = bytes.read<uint32_t>(bytes.size() - 6);
  ASSERT_EQ(file.substr(directory, 4), "PK\1\2");
  EXPECT_EQ(file.substr(bytes.read<uint32_t>(directory + 42), 4), "PK\3\4");
}

TEST_F(OutsideBytes, AnArchiveBeyondFourGigabytesIsFound) {
  constexpr int64_t kStart = int64_t{5} << 30;
  folder_.write("far.zip", "");
  std::filesystem::resize_file(folder_ / "far.zip", kStart);
  std::ofstream(folder_ / "far.zip", std::ios::app)
      << writeZipToMemory({{"a.txt", {Bytes::copyOf("far")}}}, kStart).text();
  const ZipReader archive(ByteSource::open(folder_ / "far.zip"));
  EXPECT_EQ(archive.start(), kStart);
  EXPECT_EQ(archive.read(0).text(), "far");
}

TEST_F(OutsideBytes, MetadataStaysInsideWhenTheWeightsFollow) {
  Model model = *makeFloatChain();
  writeOrigins(model);
  const std::string file = bytesOf(model, 0);
  // The model's two constants, each padded to 16 bytes, end the file.
  const Model cutShort = open(file.substr(0, file.size() - 32));
  for (const Tensor& tensor : cutShort.graphs[0].tensors)
    EXPECT_TRUE(!tensor.data || !tensor.data->problem().empty());
  for (const std::string_view table : {kSourceTable, kOperatorTable}) {
    EXPECT_EQ(cutShort.findMetadata(table)->data->content().text(),
              model.findMetadata(table)->data->content().text());
  }
}

TEST(ControlDependencies, FollowTheirOperatorsOrAreDropped) {
  ModelBuilder b;
  TensorId last = b.input(f32({2}));
  for (int i = 0; i < 70; ++i) last = b.op(Op::Neg, {last});
  b.output(last);
  // Version 1, one subgraph, one edge: from operator 2 to operator 64.
  b.model().metadata = {{std::string(kControlDependencies),
                         std::make_shared<Buffer>(Bytes::copyOf("\1\1\1\4\x80\1"))}};
  const ModelPtr model = b.build();
  EXPECT_EQ(bypass(*model, {0, 1}).model.findMetadata(kControlDependencies)->data->content().text(),
            "\1\1\1\2\x7e");
  const PassResult without = bypass(*model, {0, 2});
  EXPECT_EQ(without.model.findMetadata(kControlDependencies), nullptr);
  EXPECT_THAT(without.notices, ElementsAre(HasSubstr("model_control_dependencies")));
}

}  // namespace
}  // namespace cs::test
