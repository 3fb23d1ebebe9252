#include "core/format/options_codec.h"

#include "core/format/dialect.h"
#include "core/format/fields.gen.h"

namespace cs {
namespace {

bool holdsDType(const OptionField& field) {
  return field.enumerators.data() == dtypeNames().data();
}

void withIntegerStorage(Storage storage, auto&& action) {
  if (storage == Storage::Bool) action(bool{});
  if (storage == Storage::Int8) action(int8_t{});
  if (storage == Storage::Int32) action(int32_t{});
  if (storage == Storage::Uint32) action(uint32_t{});
  if (storage == Storage::Int64) action(int64_t{});
}

OptionValue readField(const fb::Table& table, int id, const OptionField& field, Format format) {
  if (field.storage == Storage::Text || field.storage == Storage::Uint8) {
    return table.text(fb::Link{id});
  }
  if (field.storage == Storage::Float) {
    if (field.isList) return table.list<float>(fb::Array<float>{id});
    return table[fb::Scalar<float>{id, 0}];
  }
  if (holdsDType(field)) {
    const int8_t code = table[fb::Scalar<int8_t>{id, static_cast<int8_t>(field.fallback)}];
    return static_cast<int64_t>(decodeDType(format, code));
  }
  OptionValue value;
  withIntegerStorage(field.storage, [&]<class T>(T) {
    if (field.isList) {
      value = table.list<int64_t>(fb::Array<T>{id});
    } else {
      value = int64_t{table[fb::Scalar<T>{id, static_cast<T>(field.fallback)}]};
    }
  });
  return value;
}

void writeField(fb::TableWriter& table, int id, const OptionField& field, const OptionValue& value,
                Format format) {
  if (const auto* text = std::get_if<std::string>(&value)) {
    field.isList ? table.set(fb::Array<uint8_t>{id}, *text) : table.set(fb::Link{id}, *text);
  } else if (const auto* real = std::get_if<float>(&value)) {
    table.set(fb::Scalar<float>{id, 0}, *real);
  } else if (const auto* reals = std::get_if<std::vector<float>>(&value)) {
    table.setEvenIfEmpty(fb::Array<float>{id}, *reals);
  } else if (const auto* integers = std::get_if<Ints>(&value)) {
    withIntegerStorage(field.storage,
                       [&]<class T>(T) { table.setEvenIfEmpty(fb::Array<T>{id}, *integers); });
  } else {
    const int64_t integer = std::get<int64_t>(value);
    withIntegerStorage(field.storage, [&]<class T>(T) {
      table.set(fb::Scalar<T>{id, static_cast<T>(field.fallback)},
                holdsDType(field) ? encodeDType(format, static_cast<DType>(integer)) : integer);
    });
  }
}

}  // namespace

Options readOptions(const fb::Table& op, Format format) {
  const int firstTag = op[fb::Operator::builtinOptionsType];
  const int secondTag = op[fb::Operator::builtinOptions2Type];
  if (firstTag == 0 && secondTag == 0) return {};
  if (firstTag != 0 && secondTag != 0) op.reader().noteUnknown("a second option table");

  const int tag = firstTag != 0 ? firstTag : OptionTable::kSecondUnion + secondTag;
  const OptionTable* schema = findOptionTable(tag);
  if (!schema) {
    op.reader().noteUnknown(fmt::format("option table {} of BuiltinOptions{}",
                                        firstTag != 0 ? firstTag : secondTag,
                                        firstTag != 0 ? "" : "2"));
    return {};
  }
  const int count = static_cast<int>(schema->fields.size());
  const fb::Table table =
      op.table(firstTag != 0 ? fb::Operator::builtinOptions : fb::Operator::builtinOptions2,
               {schema->name, count});
  if (!table) return {};
  Options options(*schema);
  for (int id = 0; id < count; ++id) options[id] = readField(table, id, schema->fields[id], format);
  return options;
}

void writeOptions(fb::Builder& builder, fb::TableWriter& op, const Options& options,
                  Format format) {
  if (!options.table()) return;
  fb::TableWriter table(builder);
  for (int id = 0; id < std::ssize(options.fields()); ++id) {
    writeField(table, id, options.fields()[id], options[id], format);
  }
  const int tag = options.table()->tag;
  if (tag < OptionTable::kSecondUnion) {
    op.set(fb::Operator::builtinOptionsType, tag).set(fb::Operator::builtinOptions, table.finish());
  } else {
    op.set(fb::Operator::builtinOptions2Type, tag - OptionTable::kSecondUnion)
        .set(fb::Operator::builtinOptions2, table.finish());
  }
}

}  // namespace cs
