#include <gtest/gtest.h>

#include "core/base/error.h"
#include "core/format/model_reader.h"
#include "core/ir/buffer.h"
#include "core/ir/options.gen.h"
#include "tests/core/property.h"
#include "tests/support/model_bytes.h"

namespace cs::test {
namespace {

std::string pickText(int64_t least = 0) {
  const Ints bytes = pickEach(pick(least, 20), 0, 255);
  return {bytes.begin(), bytes.end()};
}

int32_t pickSmall() { return static_cast<int32_t>(pick(-1, 9)); }
Ints pickList() { return pickEach(pick(0, 3), -1, 99); }

template <class T>
std::vector<T> pickVector() {
  const Ints numbers = pickList();
  return {numbers.begin(), numbers.end()};
}

BufferPtr pickBuffer() {
  return pickBool() ? nullptr : std::make_shared<Buffer>(Bytes::copyOf(pickText(1)));
}

OptionValue pickValue(const OptionField& field) {
  if (field.storage == Storage::Text || field.storage == Storage::Uint8) return pickText();
  if (field.storage == Storage::Float) {
    return field.isList ? OptionValue(pickVector<float>()) : static_cast<float>(pickSmall()) / 3;
  }
  const int64_t highest = field.storage == Storage::Bool ? 1 : 18;
  return field.isList ? OptionValue(pickEach(pick(0, 3), 0, highest)) : pick(0, highest);
}

Node pickNode(Format format) {
  Node node{.code = static_cast<Op>(pick(format == Format::Circle ? -9 : 0, 250)),
            .customCode = pickText(),
            .version = pickSmall(),
            .inputs = pickVector<TensorId>(),
            .outputs = pickVector<TensorId>(),
            .customOptions = pickText(),
            .intermediates = pickVector<TensorId>(),
            .mutatingInputs = std::vector<uint8_t>(pick(0, 2), 1),
            .debugMetadata = pickSmall()};
  if (pick(0, 9) == 0) return node;
  node.options = Options(optionTables()[pick(0, std::ssize(optionTables()) - 1)]);
  for (size_t i = 0; i < node.options.fields().size(); ++i)
    node.options[i] = pickValue(node.options.fields()[i]);
  return node;
}

QuantizationPtr pickQuantization(Format format) {
  if (pickBool()) return nullptr;
  Quantization q{pickVector<float>(), pickList(), pickSmall(), {-1}, pickVector<float>()};
  const int64_t kind = pick(0, 3);
  if (kind == 1) q.details = CustomQuantization{pickText()};
  if (kind == 2) q.details = BlockQuantization{pickSmall(), pickSmall(), pickSmall()};
  if (kind == 3 && format == Format::Circle) q.details = MxQuantization{pickSmall()};
  if (kind == 3 && format == Format::Tflite)
    q.details = BlockQuantization{1, 2, 3, true, pickList()};
  return std::make_shared<Quantization>(q);
}

Tensor pickTensor(Format format) {
  const auto dtype = static_cast<DType>(format == Format::Circle ? pick(-7, 18) : pick(-1, 19));
  Tensor tensor{.name = pickText(),
                .type = {dtype, pickList(), pickQuantization(format)},
                .signature = pickList(),
                .data = pickBuffer(),
                .isVariable = pickBool(),
                .hasRank = pickBool(),
                .compression = static_cast<int8_t>(format == Format::Circle && pickBool())};
  if (pickBool()) tensor.variantElements = {{pickList(), dtype, pickBool()}};
  if (pickBool()) {
    const Sparsity::Level level{pickBool(), pickSmall(), {{0, 2}, pickFrom({1, 2, 4})}, {{255}, 1}};
    tensor.sparsity = std::make_shared<Sparsity>(Sparsity{pickList(), pickList(), {level, {}}});
  }
  return tensor;
}

Model pickModel() {
  Model model{.format = pickFrom({Format::Circle, Format::Tflite}),
              .version = static_cast<uint32_t>(pick(0, 3)),
              .description = pickText(),
              .graphs = std::vector<Graph>(pick(1, 2))};
  for (Graph& graph : model.graphs) {
    graph = {pickText(), {}, {}, pickVector<TensorId>(), pickVector<TensorId>(), pickSmall()};
    for (int64_t left = pick(0, 3); left > 0; --left)
      graph.tensors.push_back(pickTensor(model.format));
    for (int64_t left = pick(0, 6); left > 0; --left) graph.nodes.push_back(pickNode(model.format));
  }
  if (pickBool())
    model.signatures = {{pickText(), 1, {{pickText(), 2}}, {{pickText(), 3}}, pickText()}};
  if (pickBool()) model.metadata = {{pickText(), pickBuffer()}};
  if (pickBool()) model.unnamedMetadata = {pickBuffer()};
  if (pickBool()) model.packedFiles = {{"labels.txt", Bytes::copyOf(pickText())}};
  return model;
}

// Each gives what a save must keep, in a form that can be compared.

std::string kept(const BufferPtr& buffer) {
  return buffer ? std::string(buffer->content().text()) : "";
}
auto kept(const Signature::Entry& e) { return std::tie(e.name, e.tensor); }
auto kept(const Metadata& m) { return std::pair(m.name, kept(m.data)); }
auto kept(const NamedBytes& f) { return std::pair(f.name, f.content.text()); }
auto kept(const VariantElement& v) { return std::tie(v.shape, v.dtype, v.hasRank); }
auto kept(const Sparsity::Level& l) {
  return std::tie(l.isSparse, l.denseSize, l.segments.values, l.segments.bytesEach,
                  l.indices.values, l.indices.bytesEach);
}
auto kept(const Node& n) {
  return std::tie(n.code, n.customCode, n.version, n.inputs, n.outputs, n.options, n.customOptions,
                  n.intermediates, n.mutatingInputs, n.debugMetadata);
}

template <class T>
bool same(const std::vector<T>& a, const std::vector<T>& b) {
  return std::ranges::equal(a, b, [](const T& x, const T& y) { return kept(x) == kept(y); });
}

bool sameTensor(const Tensor& a, const Tensor& b) {
  const auto plain = [](const Tensor& t) {
    return std::tie(t.name, t.type.dtype, t.type.shape, t.signature, t.isVariable, t.hasRank,
                    t.compression);
  };
  const auto quantization = [](const Tensor& t) {
    return t.type.quantization ? *t.type.quantization : Quantization();
  };
  const Sparsity x = a.sparsity ? *a.sparsity : Sparsity();
  const Sparsity y = b.sparsity ? *b.sparsity : Sparsity();
  return plain(a) == plain(b) && quantization(a) == quantization(b) &&
         kept(a.data) == kept(b.data) && same(a.variantElements, b.variantElements) &&
         x.traversalOrder == y.traversalOrder && x.blockMap == y.blockMap &&
         same(x.levels, y.levels);
}

bool sameGraph(const Graph& a, const Graph& b) {
  return a.name == b.name && a.inputs == b.inputs && a.outputs == b.outputs &&
         a.debugMetadata == b.debugMetadata && same(a.nodes, b.nodes) &&
         std::ranges::equal(a.tensors, b.tensors, sameTensor);
}

bool sameSignature(const Signature& a, const Signature& b) {
  return a.key == b.key && a.graph == b.graph && a.tag == b.tag && same(a.inputs, b.inputs) &&
         same(a.outputs, b.outputs);
}

Bytes written(const Model& model, int64_t inlineDataLimit) {
  return Bytes::copyOf(bytesOf(model, inlineDataLimit));
}

TEST(RoundTrip, KeepsEverythingWithBuffersAligned) {
  forAll(300, [] {
    const Model model = pickModel();
    const Bytes file = written(model, pickFrom({int64_t{0}, kInlineDataLimit}));
    const Model copy = readFlatModel(ByteSource(file), model.format);
    require(copy.unknownFields.empty(), "the writer and the reader disagree on the schema");
    require(std::ranges::equal(copy.graphs, model.graphs, sameGraph), "a graph differs");
    require(std::ranges::equal(copy.signatures, model.signatures, sameSignature),
            "a signature differs");
    require(copy.version == model.version && copy.description == model.description &&
                same(copy.metadata, model.metadata) &&
                same(copy.unnamedMetadata, model.unnamedMetadata) &&
                same(copy.packedFiles, model.packedFiles),
            "the metadata differs");
    for (const Tensor& tensor : copy.graphs[0].tensors) {
      require(!tensor.data || (tensor.data->content().data() - file.data()) % 16 == 0,
              "a buffer is misaligned");
    }
  });
}

TEST(RoundTrip, ADamagedFileIsReadOrRefused) {
  int refused = 0;
  forAll(300, [&] {
    const Model model = pickModel();
    std::string file(written(model, kInlineDataLimit).text());
    for (const int64_t at : pickEach(pick(1, 8), 0, std::ssize(file) - 1))
      file[at] = static_cast<char>(pick(0, 255));
    try {
      readFlatModel(ByteSource(Bytes::copyOf(file)), model.format);
    } catch (const Error&) {
      ++refused;
    }
  });
  EXPECT_GT(refused, 50);
}

}  // namespace
}  // namespace cs::test
