#include "core/format/custom_options.h"

#include <flatbuffers/flexbuffers.h>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/format/flex_attributes.h"
#include "core/ir/convert.h"

namespace cs {
namespace {

using flexbuffers::Reference;

const uint8_t* start(std::string_view bytes) {
  return reinterpret_cast<const uint8_t*>(bytes.data());
}

Reference rootOf(std::string_view bytes) {
  return flexbuffers::GetRoot(start(bytes), bytes.size());
}

bool isFlexBuffer(std::string_view bytes) {
  if (bytes.size() < 3 || bytes.size() >= FLATBUFFERS_MAX_BUFFER_SIZE) return false;
  std::vector<uint8_t> visited;
  return flexbuffers::VerifyBuffer(start(bytes), bytes.size(), &visited);
}

/// The first `limit` items of any of the three kinds of vector.
std::vector<Reference> itemsOf(const Reference& list, size_t limit) {
  std::vector<Reference> items;
  const auto collect = [&](const auto& vector) {
    for (size_t i = 0; i < std::min<size_t>(vector.size(), limit); ++i) items.push_back(vector[i]);
  };
  if (list.IsTypedVector()) {
    collect(list.AsTypedVector());
  } else if (list.IsFixedTypedVector()) {
    collect(list.AsFixedTypedVector());
  } else if (list.IsVector()) {
    collect(list.AsVector());
  }
  return items;
}

constexpr size_t kMaxLength = 400;

std::string shortText(const char* text) { return printable({text, ::strnlen(text, kMaxLength)}); }

/// Values can be shared and even contain themselves, so the length limit also ends the recursion.
void appendText(const Reference& value, std::string& text) {
  if (value.IsBool()) {
    text += value.AsBool() ? "true" : "false";
  } else if (value.IsFloat()) {
    text += fmt::format("{:.7g}", value.AsDouble());
  } else if (value.IsIntOrUint()) {
    text += value.IsInt() ? std::to_string(value.AsInt64()) : std::to_string(value.AsUInt64());
  } else if (value.IsString() || value.IsKey()) {
    text += shortText(value.IsKey() ? value.AsKey() : value.AsString().c_str());
  } else if (value.IsBlob()) {
    text += plural(static_cast<int64_t>(value.AsBlob().size()), "byte");
  } else if (value.IsAnyVector()) {
    text += value.IsMap() ? "{" : "[";
    const std::vector<Reference> items = itemsOf(value, kMaxLength);
    for (size_t i = 0; i < items.size(); ++i) {
      if (i > 0) text += ", ";
      if (text.size() > kMaxLength) {
        text += "…";
        break;
      }
      if (value.IsMap()) text += shortText(value.AsMap().Keys()[i].AsKey()) + ": ";
      appendText(items[i], text);
    }
    text += value.IsMap() ? "}" : "]";
  } else {
    text += "null";
  }
}

Reference lookUp(std::string_view map, const char* key, bool isRequired) {
  const Reference value = map.empty() ? Reference() : rootOf(map).AsMap()[key];
  require(!value.IsNull() || !isRequired, "the custom option '{}' is missing", key);
  return value;
}

}  // namespace

CustomOptions::CustomOptions(std::string_view bytes) : bytes_(bytes) {
  if (!isFlexBuffer(bytes)) return;
  isMap_ = rootOf(bytes).IsMap();
  // A Flex operator has two strings: TensorFlow's name for it, and its NodeDef.
  const std::vector<Reference> items = itemsOf(rootOf(bytes), 3);
  if (!isMap_ && items.size() == 2 && items[0].IsString() && items[1].IsString())
    flexAttributes_ = attributesOfNodeDef(items[1].AsString().str());
}

double CustomOptions::number(const char* key, std::optional<double> fallback) const {
  const Reference value = lookUp(map(), key, !fallback);
  if (value.IsNull()) return fallback.value_or(0);
  require(value.IsNumeric() || value.IsBool(), "the custom option '{}' is not a number", key);
  return value.AsDouble();
}

int64_t CustomOptions::integer(const char* key, std::optional<int64_t> fallback) const {
  return saturate(number(key, fallback), rangeOf(DType::Int32));
}

Ints CustomOptions::integers(const char* key) const {
  Ints values;
  for (const Reference& item : itemsOf(lookUp(map(), key, true), bytes_.size())) {
    values.push_back(saturate(item.AsDouble(), rangeOf(DType::Int32)));
  }
  return values;
}

std::string CustomOptions::text(const char* key) const {
  return lookUp(map(), key, true).AsString().str();
}

std::vector<std::pair<std::string, std::string>> CustomOptions::entries() const {
  std::vector<std::pair<std::string, std::string>> entries;
  if (map().empty()) return entries;
  const flexbuffers::Map root = rootOf(map()).AsMap();
  for (size_t i = 0; i < root.size(); ++i) {
    entries.emplace_back(shortText(root.Keys()[i].AsKey()), "");
    appendText(root.Values()[i], entries.back().second);
  }
  return entries;
}

}  // namespace cs
