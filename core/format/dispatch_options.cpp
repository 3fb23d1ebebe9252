#include "core/format/dispatch_options.h"

#include <flatbuffers/flexbuffers.h>

#include <charconv>
#include <utility>

#include "core/base/bytes.h"
#include "core/base/error.h"
#include "core/format/custom_options.h"
#include "core/ir/buffer.h"

namespace cs {
namespace {

constexpr auto kOffsetKey = "bytecode_offset";
constexpr auto kSizeKey = "bytecode_size";

constexpr auto kDispatchOp = "DISPATCH_OP";
constexpr auto kStamp = "LiteRtStamp";

// Early options are two names, of the entry point and of the metadata entry. That entry is a mark,
// the offset and the size in decimal. All are padded with zeros.
constexpr size_t kNameWidth = 125;
constexpr std::string_view kMark = "<npu_byte_code>";
constexpr size_t kNumberWidth = 11;

std::optional<FileRange> rangeIn(const Metadata& entry) {
  if (!entry.data || std::cmp_not_equal(entry.data->size(), kMark.size() + 2 * kNumberWidth))
    return std::nullopt;
  const Bytes content = entry.data->content();
  if (!content.text().starts_with(kMark)) return std::nullopt;
  const auto number = [&](size_t index) {
    const char* digits = content.text().data() + kMark.size() + index * kNumberWidth;
    uint64_t value = 0;
    std::from_chars(digits, digits + kNumberWidth, value);
    return value;
  };
  return FileRange{number(0), number(1)};
}

flexbuffers::Map mapOf(const std::string& options) {
  return flexbuffers::GetRoot(reinterpret_cast<const uint8_t*>(options.data()), options.size())
      .AsMap();
}

/// With 64 bits for every number, as LiteRT writes them.
std::string widened(const std::string& options) {
  const flexbuffers::Map map = mapOf(options);
  flexbuffers::Builder builder;
  builder.ForceMinimumBitWidth(flexbuffers::BIT_WIDTH_64);
  const size_t start = builder.StartMap();
  for (size_t i = 0; i < map.size(); ++i) {
    const flexbuffers::Reference value = map.Values()[i];
    require(value.IsIntOrUint() || value.IsString(),
            "the options of a DISPATCH_OP have no room for the new place of its bytecode");
    builder.Key(map.Keys()[i].AsKey());
    if (value.IsInt()) builder.Int(value.AsInt64());
    if (value.IsUInt()) builder.UInt(value.AsUInt64());
    if (value.IsString()) builder.String(value.AsString().str());
  }
  builder.EndMap(start);
  builder.Finish();
  return std::string(asText(builder.GetBuffer().data(), std::ssize(builder.GetBuffer())));
}

}  // namespace

const Metadata* bytecodeEntry(const Model& model, const Node& node) {
  if (!node.isCustom(kDispatchOp) || node.customOptions.size() != 2 * kNameWidth ||
      CustomOptions(node.customOptions).isMap())
    return nullptr;
  return model.findMetadata(node.customOptions.c_str() + kNameWidth);
}

std::optional<FileRange> bytecodeRange(const Model& model, const Node& node) {
  if (const Metadata* entry = bytecodeEntry(model, node)) return rangeIn(*entry);
  if (!node.isCustom(kDispatchOp) || !CustomOptions(node.customOptions).isMap())
    return std::nullopt;
  const flexbuffers::Map map = mapOf(node.customOptions);
  if (!map[kOffsetKey].IsIntOrUint() || !map[kSizeKey].IsIntOrUint()) return std::nullopt;
  return FileRange{map[kOffsetKey].AsUInt64(), map[kSizeKey].AsUInt64()};
}

std::string optionsWithOffset(const Node& node, uint64_t offset) {
  std::string options = node.customOptions;
  const bool hasRoom = mapOf(options)[kOffsetKey].MutateInt(INT64_MAX);
  if (!hasRoom) options = widened(node.customOptions);
  mapOf(options)[kOffsetKey].MutateInt(static_cast<int64_t>(offset));
  return options;
}

std::string entryWithOffset(std::string_view entry, uint64_t offset) {
  std::string digits = std::to_string(offset);
  require(digits.size() < kNumberWidth, "the metadata has no room for the bytecode's new place");
  digits.resize(kNumberWidth);
  return std::string(entry).replace(kMark.size(), kNumberWidth, digits);
}

Model withDispatchMetadata(Model part, const Model& whole) {
  for (const Graph& graph : part.graphs) {
    for (const Node& node : graph.nodes) {
      if (!node.isCustom(kDispatchOp)) continue;
      for (const Metadata* entry : {whole.findMetadata(kStamp), bytecodeEntry(whole, node)}) {
        if (entry && !part.findMetadata(entry->name)) part.metadata.push_back(*entry);
      }
    }
  }
  return part;
}

}  // namespace cs
