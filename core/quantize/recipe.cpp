#include "core/quantize/recipe.h"

#include <algorithm>

#include "core/base/byte_source.h"
#include "core/base/error.h"
#include "core/base/function_ref.h"
#include "core/base/text.h"
#include "core/diagnose/report/json_text.h"

namespace cs {
namespace {

constexpr std::string_view kFormat = "circlescope-recipe";
constexpr int kVersion = 1;
constexpr DType kPortTypes[] = {DType::Float32, DType::Int8, DType::Uint8, DType::Int16};
/// What follows a precision whose weights have one scale.
constexpr std::string_view kByLayer = "/layer";

size_t indexIn(const std::vector<std::string>& names, std::string_view word,
               std::string_view what) {
  const auto found = std::ranges::find(names, word);
  require(found != names.end(), "{} is one of {}, not '{}'", what, join(names), printable(word));
  return found - names.begin();
}

const std::string& wordFor(DType port) {
  return portTypeNames()[std::ranges::find(kPortTypes, port) - kPortTypes];
}

std::string spell(Recipe::Hold hold) {
  return nameOf(hold.precision) + std::string(hold.hasOneWeightScale ? kByLayer : "");
}

Recipe::Hold parseHold(std::string_view word) {
  const bool isByLayer = word.ends_with(kByLayer);
  return {findPrecision(word.substr(0, word.size() - (isByLayer ? kByLayer.size() : 0))),
          isByLayer};
}

template <class Result>
Result withJson(std::string_view text, FunctionRef<Result(const Json&)> read) try {
  static constexpr int kDeepest = 16;
  return read(Json::parse(text, [](int depth, Json::parse_event_t, const Json&) {
    require(depth <= kDeepest, "it is nested more than {} deep", kDeepest);
    return true;
  }));
} catch (const Json::exception& error) {
  const std::string_view reason = error.what();
  fail("it is not the JSON that it should be: {}", printable(reason.substr(reason.find("] ") + 2)));
}

Bytes contentOf(const std::string& path) {
  constexpr int64_t kLargest = 64 << 20;
  const ByteSource file = ByteSource::open(path);
  require(file.size() <= kLargest, "it is larger than the limit of {}", formatBytes(kLargest));
  return file.readAll();
}

Recipe::Hold holdOfOne(const Json& json, const char* type, const char* granularity,
                       Recipe::Hold usual) {
  const size_t axis =
      indexIn({"channel", "layer"},
              json.value(granularity, usual.hasOneWeightScale ? "layer" : "channel"), granularity);
  return {json.contains(type) ? findPrecision(json.at(type).get<std::string>()) : usual.precision,
          axis == 1};
}

/// Of a layer's sets of names, exactly one must be the model's.
std::vector<std::string> namesOfLayer(const Json& layer, const std::set<std::string_view>& known) {
  std::vector<std::vector<std::string>> sets{
      layer.contains("names") ? layer.at("names").get<std::vector<std::string>>()
                              : std::vector{layer.at("name").get<std::string>()}};
  for (const Json& other : layer.value("alternate", Json::object()))
    sets.push_back(other.get<std::vector<std::string>>());
  const std::string first = printable(join(sets[0]));
  std::erase_if(sets, [&](const std::vector<std::string>& names) {
    return !std::ranges::all_of(names,
                                [&](const std::string& name) { return known.contains(name); });
  });
  require(!sets.empty(), "the model lacks the layer '{}'", first);
  require(sets.size() == 1, "more than one set of names for '{}' matches the model", first);
  return sets[0];
}

}  // namespace

const std::vector<std::string>& repairNames() {
  static const std::vector<std::string> names{"saturate", "equalize", "equalize_gates", "clip",
                                              "headroom", "round",    "correct_bias"};
  return names;
}

const std::vector<std::string>& portTypeNames() {
  static const std::vector<std::string> names{"float", "int8", "uint8", "int16"};
  return names;
}

void setPorts(Recipe& recipe, const std::string& words) {
  const size_t comma = words.find(',');
  recipe.inputType = kPortTypes[indexIn(portTypeNames(), words.substr(0, comma), "a port's type")];
  recipe.outputType =
      kPortTypes[indexIn(portTypeNames(), words.substr(comma + 1), "a port's type")];
}

void addHold(Recipe& recipe, const std::string& text) {
  const size_t equals = text.rfind('=');
  require(equals != std::string::npos, "'{}' is not OPERATOR=PRECISION", printable(text));
  recipe.holds[text.substr(0, equals)] = parseHold(std::string_view(text).substr(equals + 1));
}

std::string recipeAsJson(const Recipe& recipe) {
  Json json{{"format", kFormat},
            {"version", kVersion},
            {"precision", spell({recipe.precision, recipe.hasOneWeightScale})},
            {"ports", wordFor(recipe.inputType) + "," + wordFor(recipe.outputType)},
            {"target", recipe.target ? targetNames()[static_cast<size_t>(*recipe.target)] : ""},
            {"repairs", Json::array()},
            {"holds", Json::object()}};
  for (const Repair repair : recipe.repairs)
    json["repairs"].push_back(repairNames()[static_cast<size_t>(repair)]);
  for (const auto& [name, hold] : recipe.holds) json["holds"][name] = spell(hold);
  return formatJson(json);
}

Recipe parseRecipe(std::string_view text) {
  return withJson<Recipe>(text, [](const Json& json) {
    require(json.is_object() && json.value("format", "") == kFormat,
            "it is not a Circlescope recipe");
    require(json.value("version", kVersion) <= kVersion, "it is of a later Circlescope");
    for (const auto& entry : json.items())
      indexIn({"format", "version", "precision", "ports", "target", "repairs", "holds"},
              entry.key(), "a key");
    const Recipe::Hold usual = parseHold(json.value("precision", "int8"));
    Recipe recipe{usual.precision, usual.hasOneWeightScale};
    setPorts(recipe, json.value("ports", "float"));
    if (const std::string target = json.value("target", ""); !target.empty())
      recipe.target = findTarget(target);
    for (const std::string& name : json.value("repairs", std::vector<std::string>()))
      recipe.repairs.insert(static_cast<Repair>(indexIn(repairNames(), name, "a repair")));
    for (const auto& [name, word] : json.value("holds", std::map<std::string, std::string>()))
      recipe.holds[name] = parseHold(word);
    return recipe;
  });
}

Recipe readRecipe(const std::string& path) {
  return withContext(path, [&] { return parseRecipe(contentOf(path).text()); });
}

void addOneConfig(Recipe& recipe, const std::string& path, const Model& model) {
  std::set<std::string_view> known;
  for (const Graph& graph : model.graphs) {
    for (const Node& node : graph.nodes) known.insert(nodeName(graph, node));
  }
  withContext(path, [&] {
    withJson<void>(contentOf(path).text(), [&](const Json& json) {
      const Recipe::Hold usual =
          holdOfOne(json, "default_quantization_dtype", "default_granularity",
                    {recipe.precision, recipe.hasOneWeightScale});
      std::tie(recipe.precision, recipe.hasOneWeightScale) =
          std::pair(usual.precision, usual.hasOneWeightScale);
      for (const Json& layer : json.at("layers")) {
        for (const std::string& name : namesOfLayer(layer, known))
          recipe.holds[name] = holdOfOne(layer, "dtype", "granularity", usual);
      }
    });
  });
}

}  // namespace cs
