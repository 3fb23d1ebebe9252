#include "core/python/operator_options.h"

#include <flatbuffers/flexbuffers.h>

#include "core/base/bytes.h"
#include "core/base/error.h"
#include "core/format/custom_options.h"

namespace cs {
namespace {

py::object integerOption(const OptionField& field, int64_t value) {
  if (field.storage == Storage::Bool) return py::bool_(value != 0);
  const std::string_view name = enumeratorName(field.enumerators, value);
  return name.empty() ? py::object(py::int_(value)) : toPython(name);
}

py::object builtinOption(const OptionField& field, const OptionValue& value) {
  if (const auto* integer = std::get_if<int64_t>(&value)) return integerOption(field, *integer);
  if (const auto* real = std::get_if<float>(&value)) return py::float_(*real);
  if (const auto* text = std::get_if<std::string>(&value))
    return field.isList ? py::object(py::bytes(*text)) : toPython(*text);
  if (const auto* reals = std::get_if<std::vector<float>>(&value)) return listOf(*reals);
  py::list items;
  for (const int64_t item : std::get<Ints>(value)) items.append(integerOption(field, item));
  return items;
}

/// FlexBuffer values can be shared and even contain themselves, so `budget` counts down the items
/// and characters that are still allowed.
py::object customOption(const flexbuffers::Reference& value, int depth, int64_t& budget) {
  constexpr int kDeepest = 64;
  require(depth < kDeepest && --budget > 0, "the custom options are nested or repeated too often");
  const auto textOf = [&](std::string_view text) {
    budget -= std::ssize(text);
    return text;
  };
  const auto itemsOf = [&](const auto& vector) {
    py::list items;
    for (size_t i = 0; i < vector.size(); ++i)
      items.append(customOption(vector[i], depth + 1, budget));
    return items;
  };
  if (value.IsBool()) return py::bool_(value.AsBool());
  if (value.IsInt()) return py::int_(value.AsInt64());
  if (value.IsUInt()) return py::int_(value.AsUInt64());
  if (value.IsFloat()) return py::float_(value.AsDouble());
  if (value.IsKey()) return toPython(textOf(value.AsKey()));
  if (value.IsString()) return toPython(textOf(value.AsString().str()));
  if (value.IsBlob())
    return py::bytes(textOf(asText(value.AsBlob().data(), value.AsBlob().size())));
  if (value.IsMap()) {
    const py::object pairs =
        py::module_::import("builtins")
            .attr("zip")(itemsOf(value.AsMap().Keys()), itemsOf(value.AsMap().Values()));
    return py::dict(pairs);
  }
  if (value.IsTypedVector()) return itemsOf(value.AsTypedVector());
  if (value.IsFixedTypedVector()) return itemsOf(value.AsFixedTypedVector());
  return value.IsVector() ? py::object(itemsOf(value.AsVector())) : py::none();
}

}  // namespace

py::dict optionsOf(const Node& node) {
  py::dict options;
  const std::span<const OptionField> fields = node.options.fields();
  for (size_t i = 0; i < fields.size(); ++i)
    options[toPython(fields[i].name)] = builtinOption(fields[i], node.options[i]);
  const std::string& custom = node.customOptions;
  const CustomOptions decoded(custom);
  if (const std::string_view map = decoded.map(); !map.empty()) {
    int64_t budget = 16 * std::ssize(map) + 4096;
    const auto* bytes = reinterpret_cast<const uint8_t*>(map.data());
    options.attr("update")(customOption(flexbuffers::GetRoot(bytes, map.size()), 0, budget));
  }
  if (!decoded.isMap() && !custom.empty()) options["custom_options"] = py::bytes(custom);
  return options;
}

}  // namespace cs
