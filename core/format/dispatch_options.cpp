#include "core/format/dispatch_options.h"

#include <flatbuffers/flexbuffers.h>

#include "core/base/bytes.h"
#include "core/base/error.h"
#include "core/format/custom_options.h"

namespace cs {
namespace {

constexpr auto kOffsetKey = "bytecode_offset";
constexpr auto kSizeKey = "bytecode_size";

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

std::optional<FileRange> bytecodeRange(const Node& node) {
  if (!node.isCustom("DISPATCH_OP") || !CustomOptions(node.customOptions).isMap())
    return std::nullopt;
  const flexbuffers::Map map = mapOf(node.customOptions);
  if (!map[kOffsetKey].IsIntOrUint() || !map[kSizeKey].IsIntOrUint()) return std::nullopt;
  return FileRange{map[kOffsetKey].AsUInt64(), map[kSizeKey].AsUInt64()};
}

std::string withBytecodeAt(const Node& node, uint64_t offset) {
  std::string options = node.customOptions;
  const bool hasRoom = mapOf(options)[kOffsetKey].MutateInt(INT64_MAX);
  if (!hasRoom) options = widened(node.customOptions);
  mapOf(options)[kOffsetKey].MutateInt(static_cast<int64_t>(offset));
  return options;
}

}  // namespace cs
