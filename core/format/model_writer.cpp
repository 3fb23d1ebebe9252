#include "core/format/model_writer.h"

#include <tuple>
#include <unordered_map>

#include "core/base/division.h"
#include "core/base/zip_archive.h"
#include "core/format/dialect.h"
#include "core/format/fields.gen.h"
#include "core/format/lookup_tables.h"
#include "core/format/options_codec.h"
#include "core/format/tensor_codec.h"
#include "core/ir/buffer.h"

namespace cs {
namespace {

constexpr int64_t kAlignment = 16;

int64_t aligned(int64_t size) { return roundedUp(size, kAlignment); }

/// Numbers the model's buffers from 1, each once. 0 is the empty buffer.
class BufferList {
 public:
  explicit BufferList(const Model& model) {
    for (const Graph& graph : model.graphs) {
      for (const Tensor& tensor : graph.tensors) {
        add(tensor.data);
        if (tensor.lookupTable) add(tensor.lookupTable->values);
      }
    }
    for (const Metadata& entry : model.metadata) {
      if (entry.data && &entry == model.findMetadata(kCompressionMetadata)) {
        lookupTables_ = std::make_shared<Buffer>(
            writeLookupTables(model, [&](const BufferPtr& values) { return indexOf(values); }));
        add(lookupTables_);
        indices_[entry.data.get()] = indexOf(lookupTables_);
      } else {
        add(entry.data);
      }
    }
    for (const BufferPtr& buffer : model.unnamedMetadata) add(buffer);
  }

  uint32_t indexOf(const BufferPtr& buffer) const { return buffer ? indices_.at(buffer.get()) : 0; }
  const std::vector<const Buffer*>& all() const { return buffers_; }
  int64_t totalSize() const { return totalSize_; }

 private:
  void add(const BufferPtr& buffer) {
    if (!buffer || !indices_.emplace(buffer.get(), buffers_.size() + 1).second) return;
    buffers_.push_back(buffer.get());
    totalSize_ += aligned(buffer->size());
  }

  std::unordered_map<const Buffer*, uint32_t> indices_;
  std::vector<const Buffer*> buffers_;
  BufferPtr lookupTables_;
  int64_t totalSize_ = 0;
};

class ModelWriter {
 public:
  /// With a `dataStart`, the buffers are left out, and addressed from that offset in the file on.
  ModelWriter(const Model& model, Format format, const BufferList& buffers, int64_t dataStart)
      : format_(format),
        buffers_(buffers),
        builder_((dataStart != 0 ? 0 : buffers.totalSize()) + (64 << 10)) {
    using M = fb::Model;
    // TFLite insists on 3, where Circle's writers often store 0.
    const uint32_t version = format == Format::Tflite && format != model.format ? 3 : model.version;
    std::vector<uint32_t> unnamed;
    for (const BufferPtr& buffer : model.unnamedMetadata)
      unnamed.push_back(buffers.indexOf(buffer));

    fb::TableWriter root(builder_);
    root.set(M::buffers, writeBuffers(dataStart));
    root.setEach(M::subgraphs, model.graphs, [&](const Graph& graph) { return writeGraph(graph); });
    root.set(M::operatorCodes, codeTables_)
        .set(M::version, version)
        .set(M::description, model.description)
        .set(M::metadataBuffer, unnamed)
        .setEach(M::metadata, model.metadata, [&](const Metadata& m) { return writeMetadata(m); })
        .setEach(M::signatureDefs, model.signatures,
                 [&](const Signature& signature) { return writeSignature(signature); });
    builder_.Finish(root.finish(), std::string(fileIdentifier(format)).c_str());
  }

  std::string_view bytes() const { return asText(builder_.GetBufferPointer(), builder_.GetSize()); }

 private:
  std::vector<fb::Offset> writeBuffers(int64_t dataStart) {
    std::vector<fb::Offset> tables{fb::TableWriter(builder_).finish()};
    int64_t offset = dataStart;
    for (const Buffer* buffer : buffers_.all()) {
      fb::TableWriter table(builder_);
      if (dataStart == 0) {
        table.set(fb::Buffer::data, buffer->read(0, buffer->size()).text(), kAlignment);
      } else {
        table.set(fb::Buffer::offset, offset).set(fb::Buffer::size, buffer->size());
      }
      offset += aligned(buffer->size());
      tables.push_back(table.finish());
    }
    return tables;
  }

  fb::Offset writeGraph(const Graph& graph) {
    using G = fb::SubGraph;
    fb::TableWriter table(builder_);
    table.setEach(G::tensors, graph.tensors, [&](const Tensor& tensor) {
      return writeTensor(builder_, tensor, buffers_.indexOf(tensor.data), format_);
    });
    table.setEach(G::operators, graph.nodes, [&](const Node& node) { return writeNode(node); })
        .setEvenIfEmpty(G::inputs, graph.inputs)
        .setEvenIfEmpty(G::outputs, graph.outputs)
        .set(G::name, graph.name);
    if (format_ == Format::Tflite)
      return table.set(G::debugMetadataIndex, graph.debugMetadata).finish();
    return table.set(fb::CircleSubGraph::deprecatedDataFormat, graph.dataFormat)
        .set(fb::CircleSubGraph::debugMetadataIndex, graph.debugMetadata)
        .finish();
  }

  fb::Offset writeNode(const Node& node) {
    using O = fb::Operator;
    require(
        builder_.GetSize() + node.customOptions.size() < FLATBUFFERS_MAX_BUFFER_SIZE - (64 << 20),
        "the graph and its custom options pass the 2 GiB that a FlatBuffer can hold");
    fb::TableWriter table(builder_);
    writeOptions(builder_, table, node.options, format_);
    return table.set(O::opcodeIndex, codeIndex(node))
        .setEvenIfEmpty(O::inputs, node.inputs)
        .setEvenIfEmpty(O::outputs, node.outputs)
        .set(O::customOptions, node.customOptions, kAlignment)
        .set(O::customOptionsFormat, node.customOptionsFormat)
        .set(O::mutatingVariableInputs, node.mutatingInputs)
        .set(O::intermediates, node.intermediates)
        .set(O::debugMetadataIndex, node.debugMetadata)
        .finish();
  }

  uint32_t codeIndex(const Node& node) {
    const auto [entry, isNew] =
        codeIndices_.try_emplace({node.code, node.customCode, node.version}, codeTables_.size());
    if (isNew) {
      const int code = static_cast<int>(node.code);
      const bool fitsByte = code >= INT8_MIN && code < INT8_MAX;
      codeTables_.push_back(
          fb::TableWriter(builder_)
              .set(fb::OperatorCode::deprecatedBuiltinCode, fitsByte ? code : INT8_MAX)
              .set(fb::OperatorCode::builtinCode, code)
              .set(fb::OperatorCode::customCode, node.customCode)
              .set(fb::OperatorCode::version, node.version)
              .finish());
    }
    return entry->second;
  }

  fb::Offset writeMetadata(const Metadata& entry) {
    return fb::TableWriter(builder_)
        .setEvenIfEmpty(fb::Metadata::name, entry.name)
        .set(fb::Metadata::buffer, buffers_.indexOf(entry.data))
        .finish();
  }

  fb::Offset writeSignature(const Signature& signature) {
    using S = fb::SignatureDef;
    const auto writeEntry = [&](const Signature::Entry& entry) {
      return fb::TableWriter(builder_)
          .setEvenIfEmpty(fb::TensorMap::name, entry.name)
          .set(fb::TensorMap::tensorIndex, entry.tensor)
          .finish();
    };
    return fb::TableWriter(builder_)
        .setEach(S::inputs, signature.inputs, writeEntry)
        .setEach(S::outputs, signature.outputs, writeEntry)
        .setEvenIfEmpty(S::signatureKey, signature.key)
        .set(S::deprecatedTag, signature.tag)
        .set(S::subgraphIndex, signature.graph)
        .finish();
  }

  Format format_;
  const BufferList& buffers_;
  fb::Builder builder_;
  std::map<std::tuple<Op, std::string, int32_t>, uint32_t> codeIndices_;
  std::vector<fb::Offset> codeTables_;
};

void writeWithAppendedBuffers(const Model& model, Format format, const BufferList& buffers,
                              FunctionRef<void(std::string_view)> write) {
  const auto pad = [&](int64_t size) { write(std::string(aligned(size) - size, '\0')); };
  // The offsets' values do not change the FlatBuffer's size, so a trial run measures it.
  const int64_t size = std::ssize(ModelWriter(model, format, buffers, kAlignment).bytes());
  write(ModelWriter(model, format, buffers, aligned(size)).bytes());
  pad(size);
  for (const Buffer* buffer : buffers.all()) {
    constexpr int64_t kChunk = 16 << 20;
    for (int64_t at = 0; at < buffer->size(); at += kChunk) {
      write(buffer->read(at, std::min(kChunk, buffer->size() - at)).text());
    }
    pad(buffer->size());
  }
}

}  // namespace

void writeFlatModel(const Model& model, Format format, FunctionRef<void(std::string_view)> write,
                    int64_t inlineDataLimit) {
  const BufferList buffers(model);
  if (buffers.totalSize() <= inlineDataLimit) {
    write(ModelWriter(model, format, buffers, 0).bytes());
  } else {
    writeWithAppendedBuffers(model, format, buffers, write);
  }
  std::vector<ZipEntry> packed;
  for (const NamedBytes& file : model.packedFiles) packed.push_back({file.name, {file.content}});
  if (!packed.empty()) write(writeZipToMemory(packed).text());
}

}  // namespace cs
