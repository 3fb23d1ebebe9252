#include "core/format/model_writer.h"

#include <algorithm>
#include <set>
#include <tuple>
#include <unordered_map>

#include "core/base/division.h"
#include "core/base/zip_archive.h"
#include "core/format/dialect.h"
#include "core/format/dispatch_options.h"
#include "core/format/fields.gen.h"
#include "core/format/lookup_tables.h"
#include "core/format/options_codec.h"
#include "core/format/stray_bytes.h"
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

/// What follows the FlatBuffer, in order. Offsets count from its start.
class Appendix {
 public:
  Appendix(const Model& model, const BufferList& buffers, int64_t inlineDataLimit) {
    for (const Graph& graph : model.graphs) {
      for (const Node& node : graph.nodes) {
        const auto range = node.bytecode ? bytecodeRange(model, node) : std::nullopt;
        if (!range) continue;
        add(*node.bytecode, alignmentOf(range->offset));
        const Metadata* entry = bytecodeEntry(model, node);
        targets_[entry ? static_cast<const void*>(entry->data.get()) : &node] = node.bytecode.get();
      }
    }
    if (buffers.totalSize() <= inlineDataLimit) return;
    const std::set<const Buffer*> metadata = inlineMetadata(model, buffers);
    for (const Buffer* buffer : buffers.all()) {
      if (!metadata.contains(buffer)) add(*buffer, kAlignment);
    }
  }

  const std::vector<const Buffer*>& all() const { return buffers_; }
  bool holds(const Buffer* buffer) const { return offsets_.contains(buffer); }
  int64_t offsetOf(const Buffer* buffer) const { return offsets_.at(buffer); }
  /// The bytecode whose place this operator's options, or this metadata buffer, hold; else null.
  const Buffer* targetOf(const void* holder) const {
    const auto found = targets_.find(holder);
    return found == targets_.end() ? nullptr : found->second;
  }
  /// What its start must be a multiple of.
  int64_t alignment() const { return alignment_; }

 private:
  /// An NPU's driver may map its bytecode by pages. No file says so, but the old offset shows it.
  static int64_t alignmentOf(uint64_t offset) {
    constexpr uint64_t kLargestPage = 64 << 10;
    return static_cast<int64_t>(std::clamp<uint64_t>(offset & -offset, kAlignment, kLargestPage));
  }

  /// ONE reads metadata only from inside the FlatBuffer.
  static std::set<const Buffer*> inlineMetadata(const Model& model, const BufferList& buffers) {
    std::set<const Buffer*> kept;
    int64_t room = kInlineDataLimit;
    for (const Metadata& entry : model.metadata) {
      if (!entry.data) continue;
      const Buffer* written = buffers.all()[buffers.indexOf(entry.data) - 1];
      if (written->size() <= room && kept.insert(written).second) room -= written->size();
    }
    return kept;
  }

  void add(const Buffer& buffer, int64_t alignment) {
    if (!offsets_.emplace(&buffer, roundedUp(size_, alignment)).second) return;
    buffers_.push_back(&buffer);
    size_ = offsetOf(&buffer) + buffer.size();
    alignment_ = std::max(alignment_, alignment);
  }

  std::vector<const Buffer*> buffers_;
  std::unordered_map<const Buffer*, int64_t> offsets_;
  std::unordered_map<const void*, const Buffer*> targets_;
  int64_t size_ = 0;
  int64_t alignment_ = kAlignment;
};

int64_t inlineSize(const BufferList& buffers, const Appendix& appendix) {
  int64_t size = 0;
  for (const Buffer* buffer : buffers.all())
    size += appendix.holds(buffer) ? 0 : aligned(buffer->size());
  return size;
}

class ModelWriter {
 public:
  ModelWriter(const Model& model, Format format, const BufferList& buffers,
              const Appendix& appendix, int64_t appendixStart)
      : format_(format),
        buffers_(buffers),
        appendix_(appendix),
        appendixStart_(appendixStart),
        builder_(inlineSize(buffers, appendix) + (64 << 10)) {
    using M = fb::Model;
    // TFLite insists on 3, where Circle's writers often store 0.
    const uint32_t version = format == Format::Tflite && format != model.format ? 3 : model.version;
    std::vector<uint32_t> unnamed;
    for (const BufferPtr& buffer : model.unnamedMetadata)
      unnamed.push_back(buffers.indexOf(buffer));

    fb::TableWriter root(builder_);
    root.set(M::buffers, writeBuffers());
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
  int64_t placeOf(const Buffer* buffer) const {
    return appendixStart_ + appendix_.offsetOf(buffer);
  }

  std::vector<fb::Offset> writeBuffers() {
    std::vector<fb::Offset> tables{fb::TableWriter(builder_).finish()};
    for (const Buffer* buffer : buffers_.all()) {
      fb::TableWriter table(builder_);
      if (appendix_.holds(buffer)) {
        table.set(fb::Buffer::offset, placeOf(buffer)).set(fb::Buffer::size, buffer->size());
      } else if (const Buffer* target = appendix_.targetOf(buffer)) {
        table.set(fb::Buffer::data, entryWithOffset(buffer->content().text(), placeOf(target)),
                  kAlignment);
      } else {
        table.set(fb::Buffer::data, buffer->read(0, buffer->size()).text(), kAlignment);
      }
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
    const Buffer* target = appendix_.targetOf(&node);
    return table.set(O::opcodeIndex, codeIndex(node))
        .setEvenIfEmpty(O::inputs, node.inputs)
        .setEvenIfEmpty(O::outputs, node.outputs)
        .set(O::customOptions,
             target ? optionsWithOffset(node, placeOf(target)) : node.customOptions, kAlignment)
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
  const Appendix& appendix_;
  int64_t appendixStart_;
  fb::Builder builder_;
  std::map<std::tuple<Op, std::string, int32_t>, uint32_t> codeIndices_;
  std::vector<fb::Offset> codeTables_;
};

/// Counts what goes into the file.
class Output {
 public:
  explicit Output(FunctionRef<void(std::string_view)> write) : write_(write) {}

  int64_t size() const { return size_; }
  void put(std::string_view bytes) {
    write_(bytes);
    size_ += std::ssize(bytes);
  }
  void put(const Buffer& buffer) {
    constexpr int64_t kChunk = 16 << 20;
    for (int64_t at = 0; at < buffer.size(); at += kChunk)
      put(buffer.read(at, std::min(kChunk, buffer.size() - at)).text());
  }
  void padTo(int64_t offset) { put(std::string(offset - size_, '\0')); }

 private:
  FunctionRef<void(std::string_view)> write_;
  int64_t size_ = 0;
};

}  // namespace

void writeFlatModel(const Model& model, Format format, FunctionRef<void(std::string_view)> write,
                    int64_t inlineDataLimit) {
  const BufferList buffers(model);
  const Appendix appendix(model, buffers, inlineDataLimit);
  int64_t appendixStart = kAlignment;
  if (!appendix.all().empty()) {
    // The offsets' values do not change the FlatBuffer's size, so a trial run measures it.
    const ModelWriter trial(model, format, buffers, appendix, appendixStart);
    appendixStart = roundedUp(std::ssize(trial.bytes()), appendix.alignment());
  }
  Output output(write);
  output.put(ModelWriter(model, format, buffers, appendix, appendixStart).bytes());
  for (const Buffer* buffer : appendix.all()) {
    output.padTo(appendixStart + appendix.offsetOf(buffer));
    output.put(*buffer);
  }
  if (!appendix.all().empty()) output.padTo(aligned(output.size()));
  for (const BufferPtr& stretch : model.file.strayBytes) {
    if (!isPadding(*stretch)) output.put(*stretch);
  }
  std::vector<ZipEntry> packed;
  for (const NamedBytes& file : model.packedFiles) packed.push_back({file.name, {file.content}});
  if (!packed.empty()) output.put(writeZipToMemory(packed, output.size()).text());
}

}  // namespace cs
