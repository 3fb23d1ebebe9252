#include "core/format/lookup_tables.h"

#include <algorithm>

#include "core/format/flat_reader.h"
#include "core/format/flat_writer.h"

namespace cs {
namespace {

constexpr uint32_t kKnownVersion = 1;

struct RootFields {
  static constexpr fb::TableInfo kInfo{"Metadata", 2};
  static constexpr fb::Scalar<uint32_t> version{0, kKnownVersion};
  static constexpr fb::Link graphs{1};
};

struct GraphFields {
  static constexpr fb::TableInfo kInfo{"Subgraph", 1};
  static constexpr fb::Link tensors{0};
};

struct TensorFields {
  static constexpr fb::TableInfo kInfo{"LutTensor", 3};
  static constexpr fb::Scalar<int32_t> tensor{0, 0};
  static constexpr fb::Scalar<uint32_t> values{1, 0};
  static constexpr fb::Scalar<uint8_t> indexBits{2, 0};
};

void readList(Model& model, const Bytes& list, FunctionRef<BufferPtr(uint32_t)> numberedBuffer) {
  fb::Reader reader(Bytes::copyOf(list.text()));
  const fb::Table root = reader.root(RootFields::kInfo);
  require(root[RootFields::version] <= kKnownVersion, "its version {} is newer than {}",
          root[RootFields::version], kKnownVersion);
  int64_t graph = 0;
  for (const fb::Table& listed : root.tables(RootFields::graphs, GraphFields::kInfo)) {
    for (const fb::Table& entry : listed.tables(GraphFields::tensors, TensorFields::kInfo)) {
      const TensorId id = entry[TensorFields::tensor];
      require(model.hasGraph(graph) && model.graphs[graph].hasTensor(id),
              "it lists tensor {} of subgraph {}, which does not exist", id, graph);
      const BufferPtr values = numberedBuffer(entry[TensorFields::values]);
      model.graphs[graph].tensors[id].lookupTable = std::make_shared<LookupTable>(LookupTable{
          values ? values : Buffer::unreadable("it is empty"), entry[TensorFields::indexBits]});
    }
    ++graph;
  }
}

}  // namespace

void readLookupTables(Model& model, FunctionRef<BufferPtr(uint32_t)> numberedBuffer) {
  const Metadata* list = model.findMetadata(kCompressionMetadata);
  if (!list || !list->data) return;
  withContext("the list of compressed tensors",
              [&] { readList(model, list->data->content(), numberedBuffer); });
}

Bytes writeLookupTables(const Model& model, FunctionRef<uint32_t(const BufferPtr&)> numberOf) {
  fb::Builder builder;
  const auto writeGraph = [&](const Graph& graph) {
    std::vector<fb::Offset> entries;
    for (TensorId id = 0; id < std::ssize(graph.tensors); ++id) {
      const auto& table = graph.tensors[id].lookupTable;
      if (!table) continue;
      entries.push_back(fb::TableWriter(builder)
                            .set(TensorFields::tensor, id)
                            .set(TensorFields::values, numberOf(table->values))
                            .set(TensorFields::indexBits, table->indexBits)
                            .finish());
    }
    return fb::TableWriter(builder)
        .set(GraphFields::tensors, builder.CreateVector(entries).Union())
        .finish();
  };
  // TFLite Micro refuses a subgraph that lists no tensors, so the list ends with the last that
  // does.
  std::span<const Graph> graphs = model.graphs;
  const auto isCompressed = [](const Tensor& tensor) { return tensor.lookupTable != nullptr; };
  while (graphs.size() > 1 && std::ranges::none_of(graphs.back().tensors, isCompressed))
    graphs = graphs.first(graphs.size() - 1);
  builder.Finish(fb::TableWriter(builder).setEach(RootFields::graphs, graphs, writeGraph).finish());
  return Bytes::copyOf(asText(builder.GetBufferPointer(), builder.GetSize()));
}

}  // namespace cs
