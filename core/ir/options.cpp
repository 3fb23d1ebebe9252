#include "core/ir/options.h"

#include <fmt/format.h>

namespace cs {
namespace {

OptionValue defaultOf(const OptionField& field) {
  if (field.storage == Storage::Text || field.storage == Storage::Uint8) return std::string();
  if (field.storage == Storage::Float) {
    return field.isList ? OptionValue(std::vector<float>()) : OptionValue(0.0F);
  }
  return field.isList ? OptionValue(std::vector<int64_t>()) : OptionValue(field.fallback);
}

std::string integerText(const OptionField& field, int64_t value) {
  if (field.storage == Storage::Bool) return value != 0 ? "true" : "false";
  const std::string_view name = enumeratorName(field.enumerators, value);
  return name.empty() ? std::to_string(value) : std::string(name);
}

}  // namespace

Options::Options(const OptionTable& table) : table_(&table) {
  values_.reserve(table.fields.size());
  for (const OptionField& field : table.fields) values_.push_back(defaultOf(field));
}

std::span<const OptionField> Options::fields() const {
  return table_ ? table_->fields : std::span<const OptionField>();
}

int64_t Options::integer(std::string_view name, int64_t fallback) const {
  for (size_t i = 0; i < values_.size(); ++i) {
    const auto* value = std::get_if<int64_t>(&values_[i]);
    if (value && table_->fields[i].name == name) return *value;
  }
  return fallback;
}

std::string Options::text(size_t field) const {
  const OptionField& info = table_->fields[field];
  const OptionValue& value = values_[field];
  if (const auto* integer = std::get_if<int64_t>(&value)) return integerText(info, *integer);
  if (const auto* real = std::get_if<float>(&value)) return fmt::format("{}", *real);
  if (const auto* text = std::get_if<std::string>(&value)) {
    return info.isList ? fmt::format("{} bytes", text->size()) : *text;
  }
  if (const auto* reals = std::get_if<std::vector<float>>(&value)) {
    return fmt::format("[{}]", fmt::join(*reals, ", "));
  }
  std::vector<std::string> items;
  for (const int64_t item : std::get<std::vector<int64_t>>(value)) {
    items.push_back(integerText(info, item));
  }
  return fmt::format("[{}]", fmt::join(items, ", "));
}

}  // namespace cs
