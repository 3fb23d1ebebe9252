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
#include "core/format/stray_bytes.h"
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

/// Returns where they lie.
std::optional<FileRange> readPackedFiles(const ByteSource& source, Model& model) try {
  if (!ZipReader::endsInArchive(source)) return std::nullopt;
  const ZipReader archive(source);
  const auto start = static_cast<uint64_t>(archive.start());
  model.packedFiles = archive.readAll();
  return FileRange{start, source.size() - start};
} catch (const Error& error) {
  model.readWarnings.push_back(fmt::format("the packed files are not read: {}", error.what()));
  return std::nullopt;
}

/// With more, the file is taken to be cut short, or no model at all.
constexpr size_t kMostDamagedTables = 8;
/// No dialect defines it, so every operator that uses such a tensor is invalid.
constexpr auto kUnreadableType = static_cast<DType>(255);

int64_t longestHead(const ByteSource& source) {
  return std::min<int64_t>(source.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1);
}

class ModelReader {
 public:
  ModelReader(Bytes flatBuffer, const ByteSource& source, Format format, std::stop_token stop)
      : hasWholeBuffer_(flatBuffer.size() >= longestHead(source)),
        reader_(std::move(flatBuffer)),
        root_(reader_.root(fb::Model::kInfo)),
        buffers_(root_, source),
        source_(source),
        format_(format),
        stop_(std::move(stop)),
        unclaimedBytes_(source.size()) {}

  Model read() {
    using M = fb::Model;
    Model model{
        .format = format_, .version = root_[M::version], .description = root_.text(M::description)};
    codes_ = root_.tables(M::operatorCodes, fb::OperatorCode::kInfo);
    // Those that no operator uses are a part of the FlatBuffer too.
    for (const fb::Table& code : codes_) {
      Node unused;
      readCode(code, unused);
    }
    const fb::TableInfo& graphInfo = isCircle() ? fb::CircleSubGraph::kInfo : fb::SubGraph::kInfo;
    for (const fb::Table& graph : root_.tables(M::subgraphs, graphInfo)) {
      model.graphs.push_back(readGraph(graph));
      ++graphCount_;
    }
    model.readWarnings = damagedTables_;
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
    for (const std::string& name : buffers_.externalFiles()) {
      model.file.externalFiles.push_back(
          std::filesystem::absolute(source_.path()).replace_filename(name));
    }
    for (Graph& graph : model.graphs) {
      for (Node& node : graph.nodes) {
        if (const auto range = bytecodeRange(model, node)) readBytecode(*range, node);
      }
    }
    if (!bytecodeProblem_.empty())
      model.readWarnings.push_back("the bytecode of a DISPATCH_OP is missing: " + bytecodeProblem_);

    std::vector<FileRange> claimed = buffers_.appendedRanges();
    claimed.push_back({0, static_cast<uint64_t>(reader_.extent())});
    if (const auto archive = readPackedFiles(source_, model)) claimed.push_back(*archive);
    model.file.strayBytes = findStrayBytes(source_, std::move(claimed));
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
    for (int64_t i = 0, count = table.count(G::operators); i < count; ++i) {
      try {
        graph.nodes.push_back(readNode(table.tableAt(G::operators, i, fb::Operator::kInfo)));
      } catch (const fb::Malformed& damage) {
        tolerate(damage, fmt::format("operator {}", i));
        graph.nodes.push_back({.code = kMissingOp});
      }
    }
    for (int64_t i = 0, count = table.count(G::tensors); i < count; ++i) {
      try {
        graph.tensors.push_back(
            readTensorWithData(table.tableAt(G::tensors, i, fb::Tensor::kInfo)));
      } catch (const fb::Malformed& damage) {
        tolerate(damage, fmt::format("tensor {}", i));
        graph.tensors.push_back(
            {.type = {kUnreadableType}, .data = Buffer::unreadable(damage.what())});
      }
    }
    for (const Node& node : graph.nodes) {
      payForUses(graph, node.inputs);
      payForUses(graph, node.outputs);
    }
    payForUses(graph, graph.inputs);
    payForUses(graph, graph.outputs);
    return graph;
  }

  /// Throws unless the rest of the model is worth opening without this table.
  void tolerate(const fb::Malformed& damage, const std::string& what) {
    if (!hasWholeBuffer_ || damagedTables_.size() == kMostDamagedTables) throw damage;
    damagedTables_.push_back(
        fmt::format("{} of subgraph {} cannot be read: {}", what, graphCount_, damage.what()));
  }

  Tensor readTensorWithData(const fb::Table& table) {
    throwIfCancelled(stop_);
    const uint32_t external = isCircle() ? 0 : table[fb::Tensor::externalBuffer];
    Tensor tensor = readTensor(table, format_);
    tensor.data =
        external != 0 ? buffers_.external(external) : buffers_.numbered(table[fb::Tensor::buffer]);
    return tensor;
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
      payForAppended(*large);
      node.customOptions =
          withContext("an operator's custom options", [&] { return large->content(); }).text();
    }
    if (table[O::opcodeIndex] < codes_.size()) readCode(codes_[table[O::opcodeIndex]], node);
    return node;
  }

  void readBytecode(FileRange range, Node& node) {
    const bool isShared = buffers_.isAppended(range);
    const BufferPtr bytecode = buffers_.appended(range.offset, range.size);
    if (!bytecode) return;
    if (!isShared) payForAppended(*bytecode);
    if (bytecode->problem().empty()) {
      node.bytecode = bytecode;
    } else {
      bytecodeProblem_ = bytecode->problem();
    }
  }

  /// Up to the file's size, such bytes may each be their operator's own.
  void payForAppended(const Buffer& bytes) {
    unclaimedBytes_ -= bytes.size();
    if (unclaimedBytes_ < 0) reader_.spend(bytes.size());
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

  /// Otherwise a table that seems damaged may only lie further on.
  bool hasWholeBuffer_;
  fb::Reader reader_;
  fb::Table root_;
  BufferReader buffers_;
  ByteSource source_;
  Format format_;
  std::stop_token stop_;
  int64_t unclaimedBytes_;
  std::vector<fb::Table> codes_;
  int64_t operatorCount_ = 0;
  int64_t graphCount_ = 0;
  std::vector<std::string> damagedTables_;
  std::string bytecodeProblem_;
};

/// Nothing says where the FlatBuffer ends and appended buffers begin, so this hands `read` a
/// growing head of the file until the tables fit in it.
auto readFromHead(const ByteSource& source, int64_t firstSize, const auto& read) {
  const int64_t most = longestHead(source);
  for (int64_t size = firstSize;; size = 8 * size < most ? 4 * size : most) {
    try {
      return read(source.head(std::min(size, most)));
    } catch (const fb::Malformed&) {
      if (size >= most) throw;
    }
  }
}

}  // namespace

Model readFlatModel(const ByteSource& source, Format format, const std::stop_token& stop) {
  Model model = readFromHead(source, int64_t{32} << 20, [&](Bytes head) {
    return ModelReader(std::move(head), source, format, stop).read();
  });
  readOrigins(model);
  return model;
}

std::vector<std::string> readExternalFileNames(const ByteSource& source) {
  return readFromHead(source, 4096, [](Bytes head) {
    using Group = fb::ExternalBufferGroup;
    fb::Reader reader(std::move(head));
    std::vector<std::string> names;
    for (const fb::Table& group :
         reader.root(fb::Model::kInfo).tables(fb::Model::externalBufferGroups, Group::kInfo))
      names.push_back(group.text(Group::name));
    return names;
  });
}

}  // namespace cs
