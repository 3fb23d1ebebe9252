#include "core/format/port_metadata.h"

#include <algorithm>

#include "core/format/flat_reader.h"
#include "core/ir/buffer.h"

namespace cs {
namespace {

// The few fields of the metadata schema that are read. The entry is saved as the bytes it came in.
constexpr fb::TableInfo kTable{"metadata", INT16_MAX};
constexpr fb::Link kModelSubgraphs{3};
constexpr fb::Link kSubgraphInputs{2};
constexpr fb::Link kSubgraphOutputs{3};
constexpr fb::Link kTensorName{0};
constexpr fb::Link kTensorContent{3};
constexpr fb::Link kTensorProcessUnits{4};
constexpr fb::Link kTensorStatistics{5};
constexpr fb::Link kTensorFiles{6};
constexpr fb::Scalar<uint8_t> kContentKind{0, 0};
constexpr fb::Link kContentProperties{1};
constexpr fb::Scalar<uint32_t> kAudioSampleRate{0, 0};
constexpr fb::Array<float> kStatisticsMax{0};
constexpr fb::Array<float> kStatisticsMin{1};
constexpr fb::Scalar<uint8_t> kUnitKind{0, 0};
constexpr fb::Link kUnitOptions{1};
constexpr fb::Array<float> kNormalizationMean{0};
constexpr fb::Array<float> kNormalizationDeviation{1};
constexpr fb::Link kFileName{0};
constexpr fb::Scalar<uint8_t> kFileKind{2, 0};

constexpr uint8_t kAudioContent = 4;
constexpr uint8_t kNormalizationUnit = 1;
constexpr uint8_t kAxisLabelsFile = 2;
constexpr uint8_t kValueLabelsFile = 3;

PortMetadata readPort(const fb::Table& tensor) {
  PortMetadata port;
  port.name = tensor.text(kTensorName);
  if (const fb::Table content = tensor.table(kTensorContent, kTable);
      content[kContentKind] == kAudioContent)
    port.sampleRate = content.table(kContentProperties, kTable)[kAudioSampleRate];
  for (const fb::Table& unit : tensor.tables(kTensorProcessUnits, kTable)) {
    if (unit[kUnitKind] != kNormalizationUnit) continue;
    const fb::Table options = unit.table(kUnitOptions, kTable);
    port.mean = options.list<float>(kNormalizationMean);
    port.deviation = options.list<float>(kNormalizationDeviation);
  }
  const fb::Table statistics = tensor.table(kTensorStatistics, kTable);
  port.min = statistics.list<float>(kStatisticsMin);
  port.max = statistics.list<float>(kStatisticsMax);
  // Later files of a kind are translations.
  for (const fb::Table& file : tensor.tables(kTensorFiles, kTable)) {
    if (file[kFileKind] == kAxisLabelsFile && port.axisLabels.empty())
      port.axisLabels = file.text(kFileName);
    if (file[kFileKind] == kValueLabelsFile && port.valueLabels.empty())
      port.valueLabels = file.text(kFileName);
  }
  return port;
}

}  // namespace

PortMetadata portMetadata(const Model& model, TensorRef tensor) try {
  const Metadata* entry = model.findMetadata("TFLITE_METADATA");
  if (!entry || !entry->data || entry->data->size() == 0) return {};
  // A copy, since a FlatBuffer inside another need not be aligned.
  fb::Reader reader(Bytes::copyOf(entry->data->content().text()));
  const std::vector<fb::Table> subgraphs = reader.root(kTable).tables(kModelSubgraphs, kTable);
  if (tensor.graph >= std::ssize(subgraphs)) return {};
  const Graph& graph = model.graphs[tensor.graph];
  for (const auto& [ids, field] :
       {std::pair(&graph.inputs, kSubgraphInputs), std::pair(&graph.outputs, kSubgraphOutputs)}) {
    const std::vector<fb::Table> ports = subgraphs[tensor.graph].tables(field, kTable);
    const size_t position = std::ranges::find(*ids, tensor.tensor) - ids->begin();
    if (position < std::min(ids->size(), ports.size())) return readPort(ports[position]);
  }
  return {};
} catch (const fb::Malformed&) {
  fail("the model's TFLITE_METADATA is damaged");
}

}  // namespace cs
