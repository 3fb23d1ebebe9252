#include "app/commands/commands.h"
#include "app/commands/device_options.h"
#include "app/commands/json.h"
#include "app/commands/target_option.h"
#include "core/analysis/model_summary.h"
#include "core/analysis/quantization_scheme.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/diagnose/report/arena_report.h"
#include "core/diagnose/report/memory_report.h"
#include "core/format/model_file.h"

namespace cs {
namespace {

Json toJson(const Graph& graph, const std::vector<OperandSummary>& operands) {
  Json list = Json::array();
  for (const OperandSummary& operand : operands) {
    Json entry{{"role", operand.role}, {"tensor", operand.tensor}, {"source", operand.source}};
    if (operand.tensor != kNoTensor) {
      const std::string& stored = graph.tensors[operand.tensor].name;
      entry.update({{"name", stored.empty() ? operand.name : stored},
                    {"type", nameOf(operand.type.dtype)},
                    {"shape", operand.type.shape}});
    }
    if (operand.type.isQuantized()) {
      const Quantization& quantization = *operand.type.quantization;
      entry["quantization"] = {{"scales", quantization.scales},
                               {"zero_points", quantization.zeroPoints},
                               {"axis", quantization.axis}};
    }
    list.push_back(std::move(entry));
  }
  return list;
}

Json toJson(const std::vector<Property>& properties) {
  Json object = Json::object();
  for (const auto& [name, value] : properties) object[name] = value;
  return object;
}

Json toJson(const Model& model, const std::vector<Finding>& findings) {
  Json list = Json::array();
  for (const Finding& finding : findings) {
    list.push_back({{"subgraph", finding.node ? Json(finding.node->graph) : Json()},
                    {"operator", finding.node ? Json(finding.node->node) : Json()},
                    {"message", finding.message(model)}});
  }
  return list;
}

Json toJson(const Model& model, const Signature& signature) {
  const auto ports = [&](const std::vector<Signature::Entry>& entries) {
    Json list = Json::array();
    for (const auto& [name, id] : entries) {
      const bool exists =
          model.hasGraph(signature.graph) && model.graphs[signature.graph].hasTensor(id);
      list.push_back({{"name", name},
                      {"tensor", id},
                      {"tensor_name",
                       exists ? Json(model.graphs[signature.graph].tensors[id].name) : Json()}});
    }
    return list;
  };
  return {{"key", signature.key},
          {"subgraph", signature.graph},
          {"inputs", ports(signature.inputs)},
          {"outputs", ports(signature.outputs)}};
}

Json toJson(const std::vector<Obstacle>& obstacles) {
  Json list = Json::array();
  for (const Obstacle& obstacle : obstacles) {
    list.push_back({{"subgraph", obstacle.node ? Json(obstacle.node->graph) : Json()},
                    {"operator", obstacle.node ? Json(obstacle.node->node) : Json()},
                    {"kernels", namesOf(obstacle.kernels)},
                    {"message", obstacle.message}});
  }
  return list;
}

Json nodesAsJson(const ModelFacts& facts) {
  Json nodes = Json::array();
  for (int32_t graph = 0; graph < std::ssize(facts.model().graphs); ++graph) {
    for (NodeId id = 0; id < std::ssize(facts.graph(graph).nodes); ++id) {
      const NodeSummary summary = summarizeNode(facts, {graph, id});
      nodes.push_back({{"subgraph", graph},
                       {"index", id},
                       {"operator", summary.title},
                       {"version", summary.version},
                       {"state", summary.problem.empty() ? "complete" : "invalid"},
                       {"problem", summary.problem.empty() ? Json() : Json(summary.problem)},
                       {"inputs", toJson(facts.graph(graph), summary.inputs)},
                       {"outputs", toJson(facts.graph(graph), summary.outputs)},
                       {"options", toJson(summary.options)},
                       {"origins", summary.origins},
                       {"macs", summary.cost.macs}});
    }
  }
  return nodes;
}

Json modelAsJson(const ModelFacts& facts) {
  const ModelSummary summary = summarizeModel(facts);
  const Model& model = facts.model();
  const QuantizationScheme scheme = quantizationScheme(facts);
  Json json{{"format", nameOf(model.format)},
            {"description", model.description},
            {"subgraphs", model.graphs.size()},
            {"inputs", toJson(model.graphs[0], summary.inputs)},
            {"outputs", toJson(model.graphs[0], summary.outputs)},
            {"signatures", Json::array()},
            {"signature_defs", Json::array()},
            {"metadata", Json::array()},
            {"packed_files", Json::array()},
            {"operators", facts.operatorCounts()},
            {"operator_versions", operatorVersions(model)},
            {"quantization", scheme.name},
            {"operators_by_quantization", scheme.operators},
            {"parameters", summary.cost.parameters},
            {"macs", summary.cost.macs},
            {"problems", toJson(model, facts.problems())},
            {"warnings", toJson(model, facts.warnings())}};
  for (const Signature& signature : model.signatures) {
    json["signatures"].push_back(signature.key);
    json["signature_defs"].push_back(toJson(model, signature));
  }
  for (const Metadata& entry : model.metadata) json["metadata"].push_back(entry.name);
  for (const NamedBytes& file : model.packedFiles) json["packed_files"].push_back(file.name);
  if (model.file.bundle) json["bundle"] = toJson(summary.sections);
  return json;
}

void printNodes(const ModelFacts& facts) {
  for (int32_t graph = 0; graph < std::ssize(facts.model().graphs); ++graph) {
    fmt::print("\nSubgraph {} ({})\n", graph, graphLabel(facts.model(), graph));
    for (NodeId id = 0; id < std::ssize(facts.graph(graph).nodes); ++id) {
      fmt::print("\n#{} {}", id, formatSummary(summarizeNode(facts, {graph, id})));
    }
  }
}

void printObstacles(const Model& model, const std::vector<Obstacle>& obstacles) {
  fmt::print("\nTarget\n");
  for (const std::string& line : summarize(model, obstacles)) fmt::print("  {}\n", printable(line));
  if (obstacles.empty()) fmt::print("  The target has a kernel for every valid operator.\n");
}

void printSection(std::string_view title, const std::vector<std::string>& lines) {
  fmt::print("\n{}\n", title);
  for (const std::string& line : lines) fmt::print("  {}\n", printable(line));
}

class Info : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.example("info model.tflite --nodes");
    arguments.required("MODEL", path_, "The model");
    arguments.flag("--nodes", listsNodes_, "Add a summary of every operator");
    arguments.flag("--memory", plansMemory_, "Add the memory that the activations take");
    target_.declare(arguments, "Add what this runtime cannot run, and for micro its memory");
    device_.declare(arguments);
    arguments.flag("--json", isJson_, "Print JSON");
  }

  int run() override {
    const ModelFacts facts(std::make_shared<Model>(loadModel(path_)));
    const std::optional<Target> target = target_.value();
    const Device device = device_.valueFor(target);
    std::optional<DeviceMemory> onDevice;
    if (target == Target::Micro && facts.problems().empty())
      onDevice = withContext(path_, [&] { return deviceMemoryOf(facts.model(), device); });
    std::optional<MemoryPlan> plan;
    if (plansMemory_) plan = withContext(path_, [&] { return planMemory(facts, 0); });
    if (isJson_) {
      Json json = modelAsJson(facts);
      if (target) json["obstacles"] = toJson(obstaclesTo(*target, facts.model()));
      if (onDevice) json["arena"] = Json::parse(deviceMemoryAsJson(*onDevice));
      if (plan) json["memory"] = Json::parse(memoryAsJson(facts.model(), 0, *plan));
      if (listsNodes_) json["nodes"] = nodesAsJson(facts);
      printJson(json);
    } else {
      fmt::print("{}", formatModelSummary(facts));
      if (target) printObstacles(facts.model(), obstaclesTo(*target, facts.model()));
      if (onDevice) printSection("On the device", deviceMemoryAsLines(*onDevice));
      if (plan) printSection("Memory", memoryAsLines(facts.model(), 0, *plan));
      if (listsNodes_) printNodes(facts);
    }
    return 0;
  }

 private:
  std::string path_;
  TargetOption target_;
  DeviceOptions device_;
  bool listsNodes_ = false;
  bool plansMemory_ = false;
  bool isJson_ = false;
};

}  // namespace

Subcommand infoCommand() {
  return {"info", "Describe a model and list its problems", std::make_unique<Info>()};
}

}  // namespace cs
