#include "core/format/model_reader.h"

#include "core/base/cancel.h"
#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/base/zip_archive.h"
#include "core/format/buffer_reader.h"
#include "core/format/fields.gen.h"
#include "core/format/lookup_tables.h"
#include "core/format/one_tables.h"
#include "core/format/options_codec.h"
#include "core/format/tensor_codec.h"

namespace cs {
namespace {

int64_t descriptionSize(const Tensor& tensor) {
  size_t size = tensor.name.size() + tensor.type.shape.size() + tensor.signature.size();
  if (tensor.type.quantization) size += tensor.type.quantization->scales.size();
  if (tensor.sparsity) {
    for (const Sparsity::Level& level : tensor.sparsity->levels)
      size += 1 + level.indices.values.size() / 8;
  }
  return static_cast<int64_t>(size);
}

class ModelReader {
 public:
  ModelReader(Bytes flatBuffer, const ByteSource& source, Format format, std::stop_token stop)
      : reader_(std::move(flatBuffer)),
        root_(reader_.root(fb::Model::kInfo)),
        buffers_(root_, source),
        format_(format),
        stop_(std::move(stop)),
        unclaimedBytes_(source.size()) {}

  Model read() {
    using M = fb::Model;
    Model model{
        .format = format_, .version = root_[M::version], .description = root_.text(M::description)};
    codes_ = root_.tables(M::operatorCodes, fb::OperatorCode::kInfo);
    const fb::TableInfo& graphInfo = isCircle() ? fb::CircleSubGraph::kInfo : fb::SubGraph::kInfo;
    for (const fb::Table& graph : root_.tables(M::subgraphs, graphInfo)) {
      model.graphs.push_back(readGraph(graph));
    }
    require(!model.graphs.empty(), "the model has no subgraph");
    for (const fb::Table& signature : root_.tables(M::signatureDefs, fb::SignatureDef::kInfo)) {
      model.signatures.push_back(readSignature(signature));
    }
    for (const fb::Table& entry : root_.tables(M::metadata, fb::Metadata::kInfo)) {
      model.metadata.push_back(
          {entry.text(fb::Metadata::name), buffers_.numbered(entry[fb::Metadata::buffer])});
    }
    for (const uint32_t index : root_.list<uint32_t>(M::metadataBuffer)) {
      model.unnamedMetadata.push_back(buffers_.numbered(index));
    }
    readLookupTables(model, [&](uint32_t index) { return buffers_.numbered(index); });
    model.unknownFields = reader_.unknown();
    if (!buffers_.externalFiles().empty()) {
      model.readWarnings.push_back(
          fmt::format("it keeps data beside it, in {}; a saved file holds that data itself",
                      printable(join(buffers_.externalFiles()))));
    }
    return model;
  }

 private:
  bool isCircle() const { return format_ == Format::Circle; }

  Graph readGraph(const fb::Table& table) {
    using G = fb::SubGraph;
    Graph graph{.name = table.text(G::name),
                .inputs = table.list<TensorId>(G::inputs),
                .outputs = table.list<TensorId>(G::outputs)};
    graph.debugMetadata =
        table[isCircle() ? fb::CircleSubGraph::debugMetadataIndex : G::debugMetadataIndex];
    if (isCircle()) graph.dataFormat = table[fb::CircleSubGraph::deprecatedDataFormat];

    operatorCount_ += table.count(G::operators);
    require(operatorCount_ <= limits::kOperators,
            "the model has more than the limit of {} operators", limits::kOperators);
    const std::vector<fb::Table> operators = table.tables(G::operators, fb::Operator::kInfo);
    graph.nodes.reserve(operators.size());
    for (const fb::Table& op : operators) graph.nodes.push_back(readNode(op));

    const std::vector<fb::Table> tensors = table.tables(G::tensors, fb::Tensor::kInfo);
    graph.tensors.reserve(tensors.size());
    for (const fb::Table& tensor : tensors) {
      throwIfCancelled(stop_);
      const uint32_t external = isCircle() ? 0 : tensor[fb::Tensor::externalBuffer];
      graph.tensors.push_back(readTensor(tensor, format_));
      graph.tensors.back().data = external != 0 ? buffers_.external(external)
                                                : buffers_.numbered(tensor[fb::Tensor::buffer]);
    }
    for (const Node& node : graph.nodes) {
      payForUses(graph, node.inputs);
      payForUses(graph, node.outputs);
    }
    payForUses(graph, graph.inputs);
    payForUses(graph, graph.outputs);
    return graph;
  }

  /// Checks, messages and labels go over a tensor's description at each of its uses.
  void payForUses(const Graph& graph, const std::vector<TensorId>& ids) {
    for (const TensorId id : ids) {
      if (graph.hasTensor(id)) reader_.spend(descriptionSize(graph.tensors[id]));
    }
  }

  Node readNode(const fb::Table& table) {
    using O = fb::Operator;
    throwIfCancelled(stop_);
    Node node{.code = kMissingOp,
              .inputs = table.list<TensorId>(O::inputs),
              .outputs = table.list<TensorId>(O::outputs),
              .options = readOptions(table, format_),
              .customOptions = table.text(O::customOptions),
              .intermediates = table.list<TensorId>(O::intermediates),
              .mutatingInputs = table.list<uint8_t>(O::mutatingVariableInputs),
              .customOptionsFormat = table[O::customOptionsFormat],
              .debugMetadata = table[O::debugMetadataIndex]};
    if (const BufferPtr large = buffers_.appended(table[O::largeCustomOptionsOffset],
                                                  table[O::largeCustomOptionsSize])) {
      // Up to the file's size, they may each be the operator's own.
      unclaimedBytes_ -= large->size();
      if (unclaimedBytes_ < 0) reader_.spend(large->size());
      node.customOptions =
          withContext("an operator's custom options", [&] { return large->content(); }).text();
    }
    if (table[O::opcodeIndex] < codes_.size()) readCode(codes_[table[O::opcodeIndex]], node);
    return node;
  }

  static void readCode(const fb::Table& code, Node& node) {
    // Not the larger of the two fields, as in TFLite: that would turn Circle's negative codes into
    // ADD.
    const int8_t small = code[fb::OperatorCode::deprecatedBuiltinCode];
    node.code = static_cast<Op>(
        small == 0 || small == INT8_MAX ? code[fb::OperatorCode::builtinCode] : small);
    node.customCode = code.text(fb::OperatorCode::customCode);
    node.version = code[fb::OperatorCode::version];
  }

  static Signature readSignature(const fb::Table& table) {
    using S = fb::SignatureDef;
    const auto entries = [&](fb::Link field) {
      std::vector<Signature::Entry> result;
      for (const fb::Table& entry : table.tables(field, fb::TensorMap::kInfo)) {
        result.push_back({entry.text(fb::TensorMap::name),
                          static_cast<TensorId>(entry[fb::TensorMap::tensorIndex])});
      }
      return result;
    };
    return {table.text(S::signatureKey), static_cast<int32_t>(table[S::subgraphIndex]),
            entries(S::inputs), entries(S::outputs), table.text(S::deprecatedTag)};
  }

  fb::Reader reader_;
  fb::Table root_;
  BufferReader buffers_;
  Format format_;
  std::stop_token stop_;
  int64_t unclaimedBytes_;
  std::vector<fb::Table> codes_;
  int64_t operatorCount_ = 0;
};

/// Nothing says where the FlatBuffer ends and appended buffers begin, so this reads a growing head
/// of the file until the tables fit in it.
Model readTables(const ByteSource& source, Format format, const std::stop_token& stop) {
  const int64_t most = std::min<int64_t>(source.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1);
  for (int64_t size = int64_t{32} << 20;; size *= 4) {
    try {
      return ModelReader(source.head(std::min(size, most)), source, format, stop).read();
    } catch (const fb::Malformed&) {
      if (size >= most) throw;
    }
  }
}

void readPackedFiles(const ByteSource& source, Model& model) {
  if (!ZipReader::endsInArchive(source)) return;
  try {
    model.packedFiles = ZipReader(source).readAll();
  } catch (const Error& error) {
    model.unknownFields.push_back(fmt::format("the packed files ({})", error.what()));
  }
}

}  // namespace

Model readFlatModel(const ByteSource& source, Format format, const std::stop_token& stop) {
  Model model = readTables(source, format, stop);
  readPackedFiles(source, model);
  readOrigins(model);
  return model;
}

}  // namespace cs
