#include <gmock/gmock.h>

#include "core/analysis/model_facts.h"
#include "core/format/dialect.h"
#include "core/format/fields.gen.h"
#include "core/format/flat_reader.h"
#include "core/format/model_reader.h"
#include "tests/support/model_builder.h"
#include "tests/support/model_bytes.h"

namespace cs::test {
namespace {

using testing::Contains;
using testing::Field;
using testing::HasSubstr;

/// Twelve NEGs in a row, in which these entries of a list of the subgraph point far outside.
Model readDamaged(fb::Link list, const std::vector<int>& entries) {
  ModelBuilder b;
  TensorId x = b.input(f32({2}));
  for (int i = 0; i < 12; ++i) x = b.op(Op::Neg, {x});
  b.output(x);
  std::string file = bytesOf(*b.build());
  using Tables = flatbuffers::Vector<flatbuffers::Offset<flatbuffers::Table>>;
  const auto* root = flatbuffers::GetRoot<flatbuffers::Table>(file.data());
  const auto* graph = root->GetPointer<const Tables*>(fb::slotOf(fb::Model::subgraphs.id))->Get(0);
  const auto* offsets =
      reinterpret_cast<const char*>(graph->GetPointer<const Tables*>(fb::slotOf(list.id))->Data());
  for (const int entry : entries) file[offsets - file.data() + 4 * entry + 3] = 0x70;
  return readFlatModel(ByteSource(Bytes::copyOf(file)), Format::Tflite);
}

TEST(ADamagedTable, OfAnOperatorLeavesTheRestOpen) {
  const ModelFacts facts(std::make_shared<Model>(readDamaged(fb::SubGraph::operators, {3})));
  EXPECT_EQ(facts.operatorCounts().at("NEG"), 11);
  EXPECT_EQ(facts.problems().at(0).message(facts.model()),
            "operator 3 (UNKNOWN): its table is damaged");
  EXPECT_FALSE(inexpressibleIn(Format::Tflite, facts.model()).empty());
}

TEST(ADamagedTable, OfATensorMakesItsOperatorsInvalid) {
  const ModelFacts facts(std::make_shared<Model>(readDamaged(fb::SubGraph::tensors, {0})));
  EXPECT_EQ(facts.problems().at(0).node, (NodeRef{0, 0}));
  EXPECT_THAT(
      facts.warnings(),
      Contains(Field(&Finding::reason, HasSubstr("tensor 0 of subgraph 0 cannot be read"))));
  EXPECT_THROW(bytesOf(facts.model()), Error);
}

TEST(ADamagedTable, AmongManyIsNoModel) {
  EXPECT_THROW(readDamaged(fb::SubGraph::operators, {0, 1, 2, 3, 4, 5, 6, 7, 8}), Error);
}

}  // namespace
}  // namespace cs::test
