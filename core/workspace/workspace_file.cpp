#include "core/workspace/workspace_file.h"

#include <filesystem>
#include <nlohmann/json.hpp>

#include "core/base/atomic_file.h"
#include "core/base/byte_source.h"
#include "core/base/file_names.h"
#include "core/base/function_ref.h"
#include "core/diagnose/evaluate/output_meaning.h"
#include "core/inputs/input_words.h"
#include "core/ir/convert.h"
#include "core/targets/target.h"

namespace cs {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

constexpr std::string_view kFormat = "circlescope-workspace";
constexpr int kVersion = 1;
constexpr int64_t kLargestFile = 16 << 20;
constexpr int kDeepestNesting = 32;
constexpr int kMostKeys = 100;
/// In the order of Breakpoint::Condition.
constexpr std::array<std::string_view, 7> kConditions = {
    "before", "after", "nan", "infinity", "beyond-float16", "saturated", "python"};

/// The source with its path, if it has one, changed.
InputSource withPath(InputSource source, FunctionRef<std::string(const std::string&)> change) {
  if (source.kind == InputSource::Kind::Path) source.argument = change(source.argument);
  return source;
}

/// The library's own conversion is undefined for a number such as 1e99.
template <class T>
T wholeNumber(const Json& number) {
  return static_cast<T>(saturate(number.get<double>(), rangeOf(dtypeOf<T>())));
}

Json placeToJson(int32_t graph, int32_t index, std::string_view name) {
  return {{"subgraph", graph}, {"index", index}, {"name", name}};
}

WorkspaceFile::Place placeFromJson(const Json& json) {
  return {wholeNumber<int32_t>(json.value("subgraph", Json(0))),
          wholeNumber<int32_t>(json.at("index")), json.value("name", "")};
}

std::optional<WorkspaceFile::Place> placeAt(const Json& json, const char* key) {
  return json.contains(key) ? std::optional(placeFromJson(json.at(key))) : std::nullopt;
}

Json toJson(const Model& model, NodeRef node) {
  const Graph& graph = model.graphs[node.graph];
  return placeToJson(node.graph, node.node, nodeName(graph, graph.nodes[node.node]));
}

Json toJson(const Model& model, TensorRef tensor) {
  return placeToJson(tensor.graph, tensor.tensor,
                     model.graphs[tensor.graph].tensors[tensor.tensor].name);
}

Json toJson(const Breakpoint& breakpoint, const Model& model) {
  Json json = {{"condition", kConditions[static_cast<size_t>(breakpoint.condition)]},
               {"operator_type", breakpoint.operatorType},
               {"name_pattern", breakpoint.namePattern},
               {"share", breakpoint.share},
               {"expression", breakpoint.expression},
               {"first_hit", breakpoint.firstHit},
               {"enabled", breakpoint.isEnabled}};
  if (breakpoint.node) json["operator"] = toJson(model, *breakpoint.node);
  if (breakpoint.token) json["token"] = *breakpoint.token;
  return json;
}

WorkspaceFile::SavedBreakpoint breakpointFromJson(const Json& json) {
  const std::string name = json.value("condition", "before");
  const auto* condition = std::ranges::find(kConditions, name);
  require(condition != kConditions.end(), "a breakpoint has the unknown condition {}",
          Json(name).dump());
  return {{.operatorType = json.value("operator_type", ""),
           .namePattern = json.value("name_pattern", ""),
           .condition = static_cast<Breakpoint::Condition>(condition - kConditions.begin()),
           .share = json.value("share", Breakpoint().share),
           .expression = json.value("expression", ""),
           .firstHit = std::max<int64_t>(wholeNumber<int64_t>(json.value("first_hit", Json(1))), 1),
           .isEnabled = json.value("enabled", true),
           .token = json.contains("token") ? std::optional(wholeNumber<int64_t>(json.at("token")))
                                           : std::nullopt},
          placeAt(json, "operator")};
}

/// `tokenizer` stands for the request's own.
Json toJson(const GenerationRequest& request, const std::string& tokenizer) {
  Json wires = Json::array();
  for (const Wire& wire : request.wires) wires.push_back(spell(wire));
  return {{"tokens", request.tokens},
          {"prompt", request.prompt},
          {"steps", request.steps},
          {"tokenizer", tokenizer},
          {"prefill", request.prefill},
          {"logits", request.logits},
          {"wires", wires}};
}

GenerationRequest generationFromJson(const Json& json) {
  GenerationRequest request{
      .prompt = json.value("prompt", ""),
      .steps = wholeNumber<int64_t>(json.value("steps", Json(GenerationRequest().steps))),
      .tokenizer = json.value("tokenizer", ""),
      .prefill = json.value("prefill", ""),
      .logits = json.value("logits", "")};
  for (const Json& token : json.value("tokens", Json::array()))
    request.tokens.push_back(wholeNumber<int64_t>(token));
  for (const std::string& wire : json.value("wires", std::vector<std::string>()))
    request.wires.push_back(parseWire(wire));
  return request;
}

/// `path` stands for the reference's own.
Json comparisonToJson(const SessionState& state, const std::string& path) {
  const Model& model = state.facts()->model();
  Json json = {{"reference", path}, {"corrections", Json::array()}};
  if (state.referenceSource.log) json["log"] = *state.referenceSource.log;
  if (const std::optional<Capturing>& how = state.referenceSource.capturing)
    json["capture"] = {{"python", how->python}, {"kernels", how->kernels}};
  for (const auto [tensor, index] : state.corrections) {
    Json entry = {{"tensor", toJson(model, TensorRef{state.entry.graph, tensor})}};
    if (index != Correction::kUnmatched) {
      entry["reference"] =
          placeToJson(state.reference->graph, index, state.reference->tensors[index].name);
    }
    json["corrections"].push_back(std::move(entry));
  }
  if (state.toleranceDb) json["tolerance_db"] = *state.toleranceDb;
  if (state.whatIf) json["what_if"] = toJson(model, NodeRef{state.entry.graph, *state.whatIf});
  return json;
}

/// The library copies recursively, and looks for keys one by one. This pass keeps no values.
void requireModestStructure(std::string_view text) {
  std::array<int, kDeepestNesting + 2> keysAtDepth{};
  std::ignore = Json::parse(text, [&](int depth, Json::parse_event_t event, Json&) {
    require(depth <= kDeepestNesting, "it is nested too deeply to be a workspace");
    if (event == Json::parse_event_t::object_start) keysAtDepth[depth + 1] = 0;
    if (event == Json::parse_event_t::key)
      require(++keysAtDepth[depth] <= kMostKeys, "it has too many keys to be a workspace");
    return false;
  });
}

WorkspaceFile fromJson(const Json& json, const fs::path& folder) {
  require(json.is_object() && json.value("format", "") == kFormat,
          "it is not a Circlescope workspace");
  const auto version = wholeNumber<int64_t>(json.at("version"));
  require(version <= kVersion, "it has format version {}, and this Circlescope reads up to {}",
          version, kVersion);
  const auto absolute = [&](const std::string& path) {
    return path.empty() ? path : (folder / path).lexically_normal().string();
  };
  const Json inputs = json.value("inputs", Json::object());
  WorkspaceFile file;
  file.model = absolute(json.at("model").get<std::string>());
  file.signature = json.value("signature", "");
  for (const std::string& source : inputs.value("sources", std::vector<std::string>()))
    file.inputs.sources.push_back(withPath(parseInputSource(source), absolute));
  try {
    file.inputs.image =
        parseImageOptions({inputs.value("resize", ""), inputs.value("channels", ""),
                           inputs.value("mean", ""), inputs.value("deviation", ""),
                           inputs.value("resampling", ""), inputs.value("normalize", false)});
  } catch (const Error& error) {
    file.imageProblem = error.what();
  }
  file.inputs.isSequence = inputs.value("sequence", false);
  file.inputs.splitsBatch = inputs.value("split", false);
  file.inputs.sound = {wholeNumber<int32_t>(inputs.value("sample_rate", Json(0))),
                       wholeNumber<int32_t>(inputs.value("hop", Json(0)))};
  file.inputs.frontEnd = absolute(inputs.value("preprocess", ""));
  file.inputs.labels = fileIfAny(absolute(inputs.value("labels", "")));
  file.inputs.labelColumn = inputs.value("label_column", "");
  file.inputs.classes = fileIfAny(absolute(inputs.value("classes", "")));
  if (inputs.contains("generation")) {
    GenerationRequest& generation =
        file.inputs.generation.emplace(generationFromJson(inputs.at("generation")));
    generation.tokenizer = absolute(generation.tokenizer);
  }
  file.resultForm = json.value("form", "");
  file.metric = absolute(json.value("metric", ""));
  file.record = wholeNumber<int64_t>(inputs.value("record", Json(0)));
  for (const Json& each : json.value("breakpoints", Json::array()))
    file.breakpoints.push_back(breakpointFromJson(each));
  for (const Json& each : json.value("pinned", Json::array()))
    file.pinned.push_back(placeFromJson(each));
  file.hooks = absolute(json.value("hooks", ""));
  file.rules = absolute(json.value("rules", ""));
  file.target = json.value("target", "");
  file.kernels = json.value("kernels", "reference");
  if (json.contains("arena")) file.budget = json.at("arena").get<int64_t>();

  const Json comparison = json.value("comparison", Json::object());
  file.reference.path = comparison.value("reference", "");
  if (comparison.contains("log")) {
    file.reference.log = std::make_shared<std::string>(comparison.at("log").get<std::string>());
  } else {
    file.reference.path = absolute(file.reference.path);
  }
  if (comparison.contains("capture")) {
    const Json& how = comparison.at("capture");
    file.reference.capturing = {how.value("python", ""), how.value("kernels", "")};
  }
  for (const Json& each : comparison.value("corrections", Json::array()))
    file.corrections.push_back({placeFromJson(each.at("tensor")), placeAt(each, "reference")});
  if (comparison.contains("tolerance_db"))
    file.toleranceDb = comparison.at("tolerance_db").get<double>();
  file.whatIf = placeAt(comparison, "what_if");
  return file;
}

}  // namespace

WorkspaceFile readWorkspaceFile(const std::string& path) {
  return withContext(path, [&] {
    const ByteSource source = ByteSource::open(path);
    require(source.size() <= kLargestFile, "it is too large to be a workspace");
    const Bytes content = source.readAll();
    try {
      requireModestStructure(content.text());
      return fromJson(Json::parse(content.text()),
                      fs::weakly_canonical(fs::absolute(path).parent_path()));
    } catch (const Json::exception& error) {
      const std::string_view reason = error.what();
      fail("the workspace is damaged: {}", reason.substr(reason.find("] ") + 2));
    }
  });
}

void writeWorkspaceFile(const SessionState& state, const std::string& path) {
  require(state.facts() && !state.path.empty() && !state.isModified(),
          "save the model first, since a workspace refers to its file");
  requireExtension(path, {std::string(kWorkspaceExtension)});
  const Model& model = state.facts()->model();
  const fs::path folder = fs::weakly_canonical(fs::absolute(path).parent_path());
  const auto relative = [&](const std::string& other) {
    if (other.empty()) return other;
    const fs::path file = fs::absolute(other);
    // With a dot, so that a file called "random" is not taken for the word.
    const fs::path near =
        (fs::weakly_canonical(file.parent_path()) / file.filename()).lexically_proximate(folder);
    return (near.has_parent_path() ? near : "." / near).string();
  };
  const InputRequest& request = state.inputs.request;
  const ImageWords image = spell(request.image);
  Json json = {{"format", kFormat},
               {"version", kVersion},
               {"model", relative(state.path)},
               {"signature", state.signature},
               {"inputs",
                {{"sources", Json::array()},
                 {"resize", image.resize},
                 {"channels", image.channels},
                 {"mean", image.mean},
                 {"deviation", image.deviation},
                 {"sequence", request.isSequence},
                 {"record", state.inputs.record}}},
               {"breakpoints", Json::array()},
               {"pinned", Json::array()},
               {"hooks", relative(state.hooksPath)}};
  const auto addIfSet = [](Json& object, const char* key, const Json& value) {
    if (value != Json(value.type())) object[key] = value;
  };
  Json& inputs = json["inputs"];
  for (const InputSource& source : request.sources) {
    if (source.kind == InputSource::Kind::Memory)
      inputs["record"] = 0;
    else
      inputs["sources"].push_back(spell(withPath(source, relative)));
  }
  addIfSet(inputs, "resampling", image.resampling);
  addIfSet(inputs, "normalize", image.normalizesArrays);
  addIfSet(inputs, "split", request.splitsBatch);
  addIfSet(inputs, "sample_rate", request.sound.rate);
  addIfSet(inputs, "hop", request.sound.hop);
  addIfSet(inputs, "preprocess", relative(request.frontEnd));
  addIfSet(inputs, "labels", relative(pathOf(request.labels)));
  addIfSet(inputs, "label_column", request.labelColumn);
  addIfSet(inputs, "classes", relative(pathOf(request.classes)));
  if (request.generation)
    inputs["generation"] = toJson(*request.generation, relative(request.generation->tokenizer));
  addIfSet(json, "form", state.resultForm ? nameOf(*state.resultForm) : "");
  addIfSet(json, "metric", relative(state.metricPath));
  addIfSet(json, "rules", relative(state.rulesPath));
  for (const Breakpoint& each : state.breakpoints)
    json["breakpoints"].push_back(toJson(each, model));
  for (const TensorRef tensor : state.pinned) json["pinned"].push_back(toJson(model, tensor));
  if (state.device.kernels != MicroKernels::Reference)
    json["kernels"] = microKernelNames()[static_cast<size_t>(state.device.kernels)];
  if (state.device.budget) json["arena"] = *state.device.budget;
  if (state.target) json["target"] = targetNames()[static_cast<size_t>(*state.target)];
  if (const ReferenceSource& source = state.referenceSource; source.isFile() || source.log)
    json["comparison"] = comparisonToJson(state, source.log ? source.path : relative(source.path));
  const std::string text = json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
  require(std::ssize(text) <= kLargestFile, "{}: it would be too large to be a workspace{}", path,
          state.referenceSource.log ? "; compare with the log as a file instead" : "");
  writeFile(path, text);
}

}  // namespace cs
