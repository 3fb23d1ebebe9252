#include "core/format/flex_attributes.h"

#include <flatbuffers/flexbuffers.h>

#include <bit>
#include <map>

#include "core/base/error.h"
#include "core/format/protobuf_fields.h"
#include "core/ir/shape.h"

namespace cs {
namespace {

using namespace protobuf;

/// The fields of AttrValue, which its list shares but for that of a function.
enum Kind : uint8_t { kList = 1, kText, kInteger, kFloat, kBool, kType, kShape, kTensor };
constexpr uint64_t kListedFunction = 9;
constexpr uint64_t kFunction = 10;

std::string typeName(uint64_t type) {
  constexpr std::string_view kNames[] = {
      "invalid",   "float32", "float64",    "int32",   "uint8",    "int16",   "int8",     "string",
      "complex64", "int64",   "bool",       "qint8",   "quint8",   "qint32",  "bfloat16", "qint16",
      "quint16",   "uint16",  "complex128", "float16", "resource", "variant", "uint32",   "uint64"};
  return type < std::size(kNames) ? std::string(kNames[type]) : fmt::format("type {}", type);
}

constexpr uint64_t kShapeDimension = 2;
constexpr uint64_t kShapeHasNoRank = 3;

Shape shapeOf(std::string_view message) {
  Shape shape;
  for (const Field& field : fieldsOf(message)) {
    if (field.id == kShapeDimension)
      shape.push_back(static_cast<int64_t>(fieldOf(field.bytes, 1).number));
  }
  return shape;
}

void addShape(flexbuffers::Builder& builder, std::string_view message) {
  if (fieldOf(message, kShapeHasNoRank).number != 0) return builder.Null();
  const size_t start = builder.StartVector();
  for (const int64_t size : shapeOf(message)) builder.Int(size);
  builder.EndVector(start, false, false);
}

void addItem(flexbuffers::Builder& builder, const Field& item) {
  switch (item.id) {
    case kText: builder.String(std::string(item.bytes)); break;
    case kInteger: builder.Int(static_cast<int64_t>(item.number)); break;
    case kFloat: builder.Float(std::bit_cast<float>(static_cast<uint32_t>(item.number))); break;
    case kBool: builder.Bool(item.number != 0); break;
    case kType: builder.String(typeName(item.number)); break;
    case kShape: addShape(builder, item.bytes); break;
    case kTensor:
      builder.String(typeName(fieldOf(item.bytes, 1).number) +
                     formatShape(shapeOf(fieldOf(item.bytes, 2).bytes)));
      break;
    case kFunction: builder.String(std::string(fieldOf(item.bytes, 1).bytes)); break;
    default: builder.Null();
  }
}

void addList(flexbuffers::Builder& builder, std::string_view message) {
  const size_t start = builder.StartVector();
  for (Field field : fieldsOf(message)) {
    if (field.id == kListedFunction) field.id = kFunction;
    const bool isPacked = field.hasBytes && field.id >= kInteger && field.id <= kType;
    if (!isPacked) addItem(builder, field);
    while (isPacked && !field.bytes.empty()) {
      addItem(builder,
              {field.id, field.id == kFloat ? takeFixed(field.bytes, 4) : takeVarint(field.bytes)});
    }
  }
  builder.EndVector(start, false, false);
}

}  // namespace

std::string attributesOfNodeDef(std::string_view nodeDef) try {
  constexpr uint64_t kAttribute = 5;
  std::map<std::string, Field> attributes;
  for (const Field& field : fieldsOf(nodeDef)) {
    if (field.id != kAttribute) continue;
    const std::string_view name = fieldOf(field.bytes, 1).bytes;
    const std::vector<Field> values = fieldsOf(fieldOf(field.bytes, 2).bytes);
    attributes[std::string(name.substr(0, name.find('\0')))] =
        values.empty() ? Field() : values.back();
  }
  flexbuffers::Builder builder;
  const size_t start = builder.StartMap();
  for (const auto& [name, value] : attributes) {
    builder.Key(name);
    if (value.id == kList) {
      addList(builder, value.bytes);
    } else {
      addItem(builder, value);
    }
  }
  builder.EndMap(start);
  builder.Finish();
  return {builder.GetBuffer().begin(), builder.GetBuffer().end()};
} catch (const Error&) {
  return {};
}

}  // namespace cs
