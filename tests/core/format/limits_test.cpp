// Files that claim too much, or that would unfold into far more than they hold.

#include "core/base/limits.h"

#include <gmock/gmock.h>

#include "core/analysis/model_facts.h"
#include "core/base/zip_archive.h"
#include "core/format/fields.gen.h"
#include "core/format/flat_writer.h"
#include "core/format/model_reader.h"
#include "core/ir/buffer.h"
#include "tests/support/model_builder.h"
#include "tests/support/model_bytes.h"
#include "tests/support/run_model.h"

namespace cs::test {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr int64_t kMebibyte = 1 << 20;
constexpr const char* kUnfolds = "refer to each other far more often";

Model read(const std::string& file) {
  return readFlatModel(ByteSource(Bytes::copyOf(file)), Format::Tflite);
}

/// A FlatBuffer whose lists name one table many times. Two mebibytes follow it.
struct SharingFile {
  void repeat(fb::TableWriter& owner, fb::Link list, fb::TableWriter& table, int64_t count) {
    owner.set(list, std::vector(count, table.finish()));
  }
  std::string finish() {
    builder.Finish(model.set(fb::Model::subgraphs, std::vector{graph.finish()}).finish(), "TFL3");
    return std::string(asText(builder.GetBufferPointer(), builder.GetSize())) +
           std::string(2 * kMebibyte, 'x');
  }

  fb::Builder builder;
  fb::TableWriter model{builder};
  fb::TableWriter graph{builder};
  fb::TableWriter shared{builder};
};

TEST(Limits, RefuseTooManyOperators) {
  SharingFile file;
  file.repeat(file.graph, fb::SubGraph::operators, file.shared, limits::kOperators + 1);
  EXPECT_THAT(errorOf([&] { read(file.finish()); }), HasSubstr("limit of 5000000 operators"));
}

TEST(Limits, RefuseWhatIsSharedBeyondReason) {
  SharingFile names;
  names.shared.set(fb::Tensor::name, std::string(kMebibyte, 'n'));
  names.repeat(names.graph, fb::SubGraph::tensors, names.shared, 100'000);
  EXPECT_THAT(errorOf([&] { read(names.finish()); }), HasSubstr(kUnfolds));

  SharingFile options;
  options.shared.set(fb::Operator::largeCustomOptionsOffset, kMebibyte)
      .set(fb::Operator::largeCustomOptionsSize, kMebibyte);
  options.repeat(options.graph, fb::SubGraph::operators, options.shared, 100'000);
  EXPECT_THAT(errorOf([&] { read(options.finish()); }), HasSubstr(kUnfolds));

  ModelBuilder b;
  b.add({.inputs = std::vector(100'000, b.input(f32({}), std::string(kMebibyte, 'n')))});
  EXPECT_THAT(errorOf([&] { read(bytesOf(b.model())); }), HasSubstr(kUnfolds));
}

TEST(Limits, BuffersThatNameTheSameBytesAreOne) {
  SharingFile file;
  file.shared.set(fb::Buffer::offset, kMebibyte).set(fb::Buffer::size, kMebibyte);
  file.repeat(file.model, fb::Model::buffers, file.shared, 3);
  file.model.set(fb::Model::metadataBuffer, std::vector{1, 2});
  Model model = read(file.finish());
  model.file.strayBytes.clear();
  EXPECT_LT(bytesOf(model).size(), 2 * kMebibyte);
}

TEST(Limits, ATensorPastThemIsAProblemAndStopsARun) {
  const std::pair<Shape, const char*> claims[] = {
      {Shape(17, 1), "rank 17 is above the limit of 16"},
      {{1 << 16, 1 << 16}, "float32[65536,65536] is above the limit of 8 GiB"},
      {{1 << 20, 1 << 18}, "above the limit of 4294967296 elements"},
      {{INT32_MAX, INT32_MAX, INT32_MAX}, "above the limit of 4294967296 elements"}};
  for (const auto& [shape, cause] : claims) {
    ModelBuilder b;
    b.output(b.op(Op::Neg, {b.variable(f32(shape))}, {}, f32({})));
    const auto model = std::make_shared<Model>(read(bytesOf(b.model())));
    EXPECT_THAT(ModelFacts(model).problems(),
                ElementsAre(Field(&Finding::reason, HasSubstr(cause))));
    EXPECT_THAT(errorOf([&] { runModel(model, {}); }), HasSubstr(cause));
  }
}

TEST(Limits, CheckingAModelDoesNotDecodeAHugeSparseConstant) {
  ModelBuilder b;
  const TensorId shape = b.constant(list({1}));
  Tensor& huge = b.graph().tensors[shape];
  huge.type.shape = {1 << 30};
  huge.sparsity = std::make_shared<Sparsity>(
      Sparsity{.traversalOrder = {0}, .levels = {{true, 0, {{0, 1}, 4}, {{0}, 4}}}});
  b.output(b.op(Op::Fill, {shape, b.constant(floats({}, {1}))}, {}, f32({1})));
  EXPECT_THAT(ModelFacts(b.build()).problems(), IsEmpty());
}

/// A chain in which each graph calls the next, and the last calls `last`, if there is such a graph.
ModelPtr nested(int depth, int last = -1) {
  ModelBuilder b;
  for (int graph = 0; graph <= depth; ++graph) {
    if (graph > 0) b.addGraph();
    const int callee = graph < depth ? graph + 1 : last;
    if (callee >= 0) b.add({.code = Op::CallOnce, .options = Options::of(CallOnceOptions{callee})});
  }
  return b.build();
}

TEST(Limits, SubgraphsNestUpToThem) {
  const char* tooDeep = "nested deeper than the limit of 64";
  EXPECT_EQ(errorOf([] { runModel(nested(64), {}); }), "");
  EXPECT_THAT(errorOf([] { runModel(nested(65), {}); }), HasSubstr(tooDeep));
  for (const ModelPtr& endless : {nested(1, 1), nested(20'000, 1)}) {
    EXPECT_THAT(ModelFacts(endless).problems(),
                ElementsAre(Field(&Finding::reason, HasSubstr("a subgraph calls itself"))));
    EXPECT_THAT(errorOf([&] { runModel(endless, {}); }), HasSubstr(tooDeep));
  }
}

/// An archive whose directory gives each entry this size.
std::string archiveClaiming(int entries, uint32_t size) {
  std::vector<ZipEntry> files;
  for (int i = 0; i < entries; ++i) files.push_back({std::to_string(i), {Bytes::copyOf("x")}});
  std::string archive(writeZipToMemory(files).text());
  for (size_t at = 0; (at = archive.find("PK\1\2", at + 1)) != std::string::npos;)
    archive.replace(at + 24, 4, asText(&size, 1));
  return archive;
}

TEST(Limits, RefuseAnArchiveByWhatItClaims) {
  const ByteSource bomb(Bytes::copyOf(archiveClaiming(9, INT32_MAX)));
  EXPECT_THAT(errorOf([&] { ZipReader{bomb}; }), HasSubstr("more than the limit of 16 GiB"));
  const Model model = read(bytesOf(*nested(0)) + archiveClaiming(1, INT32_MAX));
  EXPECT_THAT(model.readWarnings, ElementsAre(HasSubstr("more than the limit of 1 GiB")));
}

}  // namespace
}  // namespace cs::test
