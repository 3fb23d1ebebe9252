#include "core/python/operator_options.h"

#include <flatbuffers/flexbuffers.h>

#include "core/base/bytes.h"
#include "core/base/error.h"
#include "core/format/custom_options.h"
#include "core/ir/options.gen.h"
#include "core/passes/operator_text.h"

namespace cs {
namespace {

constexpr int kDeepest = 64;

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

py::dict entriesOf(const CustomOptions& options) {
  const std::string_view map = options.map();
  if (map.empty()) return {};
  int64_t budget = 16 * std::ssize(map) + 4096;
  const auto* bytes = reinterpret_cast<const uint8_t*>(map.data());
  return customOption(flexbuffers::GetRoot(bytes, map.size()), 0, budget);
}

void addValue(flexbuffers::Builder& builder, const py::handle& value, int depth) {
  require(depth < kDeepest, "the options are nested too deeply");
  if (py::isinstance<py::bool_>(value)) {
    builder.Bool(value.cast<bool>());
  } else if (py::isinstance<py::int_>(value)) {
    builder.Int(value.cast<int64_t>());
  } else if (py::isinstance<py::float_>(value)) {
    builder.Double(value.cast<double>());
  } else if (py::isinstance<py::str>(value)) {
    builder.String(utf8Of(value));
  } else if (py::isinstance<py::bytes>(value)) {
    const auto bytes = value.cast<std::string>();
    builder.Blob(bytes.data(), bytes.size());
  } else if (py::isinstance<py::dict>(value)) {
    const size_t start = builder.StartMap();
    for (const auto [key, item] : value.cast<py::dict>()) {
      builder.Key(utf8Of(key));
      addValue(builder, item, depth + 1);
    }
    builder.EndMap(start);
  } else if (py::hasattr(value, "tolist")) {
    addValue(builder, value.attr("tolist")(), depth + 1);
  } else if (value.is_none()) {
    builder.Null();
  } else {
    const size_t start = builder.StartVector();
    for (const py::handle item : value) addValue(builder, item, depth + 1);
    builder.EndVector(start, false, false);
  }
}

}  // namespace

py::dict optionsOf(const Node& node) {
  py::dict options;
  const std::span<const OptionField> fields = node.options.fields();
  for (size_t i = 0; i < fields.size(); ++i)
    options[toPython(fields[i].name)] = builtinOption(fields[i], node.options[i]);
  const CustomOptions decoded(node.customOptions);
  options.attr("update")(entriesOf(decoded));
  if (!decoded.isMap() && !node.customOptions.empty())
    options["custom_options"] = py::bytes(node.customOptions);
  return options;
}

py::dict attributesOf(const Node& node) {
  const std::string bytes = node.code == Op::StablehloComposite
                                ? node.options.as<StableHLOCompositeOptions>().compositeAttributes
                                : node.customOptions;
  return entriesOf(CustomOptions(bytes));
}

void changeOptions(Node& node, const py::dict& options) {
  if (node.code != Op::Custom) {
    OptionTexts texts;
    for (const auto [name, value] : options)
      texts[utf8Of(name)] = utf8Of(fromPackage("_arrays", "option_text")(value));
    return setOptionTexts(node, texts);
  }
  if (options.empty()) return;
  if (options.contains("custom_options")) {
    require(options.size() == 1, "custom_options are all the bytes, and go with no other option");
    node.customOptions = options["custom_options"].cast<std::string>();
    return;
  }
  const CustomOptions present(node.customOptions);
  require(present.isMap() || node.customOptions.empty(),
          "its options are no FlexBuffer map; give all their bytes as custom_options");
  const py::dict entries = entriesOf(present);
  entries.attr("update")(options);
  flexbuffers::Builder builder;
  addValue(builder, entries, 0);
  builder.Finish();
  node.customOptions.assign(builder.GetBuffer().begin(), builder.GetBuffer().end());
}

}  // namespace cs
