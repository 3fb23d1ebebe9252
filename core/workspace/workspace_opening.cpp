#include "core/base/function_ref.h"
#include "core/base/text.h"
#include "core/diagnose/evaluate/output_meaning.h"
#include "core/targets/target.h"
#include "core/workspace/workspace_file.h"

namespace cs {
namespace {

/// Among `count` things: the one at the index if it still has the name, else the first that has it.
std::optional<int32_t> locate(const WorkspaceFile::Place& place, int64_t count,
                              FunctionRef<std::string_view(int32_t)> nameAt) {
  const bool exists = place.index >= 0 && place.index < count;
  if (exists && nameAt(place.index) == place.name) return place.index;
  for (int32_t index = 0; index < count && !place.name.empty(); ++index) {
    if (nameAt(index) == place.name) return index;
  }
  // A name that is not UTF-8 was saved with replacement characters.
  const bool wasMangled = place.name.find("\uFFFD") != std::string::npos;
  return exists && wasMangled ? std::optional(place.index) : std::nullopt;
}

NodeRef locateNode(const Model& model, const WorkspaceFile::Place& place) {
  require(model.hasGraph(place.graph), "there is no subgraph {}", place.graph);
  const Graph& graph = model.graphs[place.graph];
  const auto node = locate(place, std::ssize(graph.nodes),
                           [&](int32_t index) { return nodeName(graph, graph.nodes[index]); });
  require(node.has_value(), "the model no longer has the operator '{}'", printable(place.name));
  return {place.graph, *node};
}

TensorRef locateTensor(const Model& model, const WorkspaceFile::Place& place) {
  require(model.hasGraph(place.graph), "there is no subgraph {}", place.graph);
  const std::vector<Tensor>& tensors = model.graphs[place.graph].tensors;
  const auto tensor = locate(place, std::ssize(tensors),
                             [&](int32_t index) { return std::string_view(tensors[index].name); });
  require(tensor.has_value(), "the model no longer has the tensor '{}'", printable(place.name));
  return {place.graph, *tensor};
}

Correction locateCorrection(const SessionState& state,
                            const WorkspaceFile::SavedCorrection& saved) {
  WorkspaceFile::Place place = saved.tensor;
  place.graph = state.entry.graph;
  Correction correction{locateTensor(state.facts()->model(), place).tensor};
  if (!saved.reference) return correction;
  const std::vector<ReferenceTensor>& tensors = state.reference->tensors;
  const auto index = locate(*saved.reference, std::ssize(tensors),
                            [&](int32_t at) { return std::string_view(tensors[at].name); });
  require(index.has_value(), "the reference no longer has the tensor '{}'",
          printable(saved.reference->name));
  correction.reference = *index;
  return correction;
}

}  // namespace

std::vector<std::string> WorkspaceFile::python() const {
  std::vector<std::string> code;
  if (!hooks.empty()) code.push_back(hooks);
  if (!metric.empty()) code.push_back(metric);
  if (!rules.empty()) code.push_back(rules);
  if (const std::optional<Capturing>& how = reference.capturing)
    code.push_back(reference.path + (how->python.empty() ? "" : ", loaded by " + how->python));
  for (const auto& [breakpoint, node] : breakpoints) {
    if (breakpoint.isEnabled && breakpoint.condition == Breakpoint::Condition::Python)
      code.push_back(breakpoint.expression);
  }
  return code;
}

std::vector<std::string> openWorkspace(Session& session, const WorkspaceFile& file,
                                       bool runsPython) {
  session.open(file.model);
  session.setReference({});
  session.setTarget(std::nullopt);
  const Model& model = session.facts().model();
  std::vector<std::string> failures;
  const auto restore = [&](std::string_view part, FunctionRef<void()> action) {
    try {
      action();
    } catch (const Error& error) {
      failures.push_back(fmt::format("{} could not be restored: {}", part, error.what()));
    }
  };
  restore("the image options",
          [&] { require(file.imageProblem.empty(), "{}", file.imageProblem); });
  if (!file.signature.empty())
    restore("the signature", [&] { session.setSignature(file.signature); });
  restore("the inputs", [&] { session.setInputs(file.inputs, file.record); });

  std::vector<Breakpoint> breakpoints;
  for (const WorkspaceFile::SavedBreakpoint& saved : file.breakpoints) {
    restore("a breakpoint", [&] {
      Breakpoint breakpoint = saved.breakpoint;
      if (saved.node) breakpoint.node = locateNode(model, *saved.node);
      if (breakpoint.condition == Breakpoint::Condition::Python && breakpoint.isEnabled) {
        breakpoint.isEnabled = runsPython;
        session.setBreakpoints({breakpoint});
      }
      breakpoints.push_back(std::move(breakpoint));
    });
  }
  session.setBreakpoints(std::move(breakpoints));
  std::vector<TensorRef> pinned;
  for (const WorkspaceFile::Place& place : file.pinned)
    restore("a pinned tensor", [&] { pinned.push_back(locateTensor(model, place)); });
  session.setPinned(std::move(pinned));
  if (!file.target.empty())
    restore("the target", [&] { session.setTarget(findTarget(file.target)); });
  restore("the device", [&] { session.setDevice({findMicroKernels(file.kernels), file.budget}); });
  restore("the tolerance", [&] { session.setTolerance(file.toleranceDb); });
  restore("the reference", [&] {
    require(runsPython || !file.reference.capturing, "it needs Python to be run");
    session.setReference(file.reference);
    if (file.reference.isEmpty()) return;
    std::vector<Correction> corrections;
    for (const WorkspaceFile::SavedCorrection& saved : file.corrections)
      restore("a match", [&] { corrections.push_back(locateCorrection(session.state(), saved)); });
    session.setCorrections(std::move(corrections));
    if (file.whatIf)
      restore("the what-if", [&] { session.setWhatIf(locateNode(model, *file.whatIf).node); });
  });
  restore("the form of the results",
          [&] { session.setResultForm(findResultForm(file.resultForm)); });
  if (runsPython && !file.metric.empty())
    restore("the metric", [&] { session.setMetric(file.metric); });
  restore("the rules", [&] { session.loadRules(runsPython ? file.rules : ""); });
  if (runsPython && !file.hooks.empty())
    restore("the hook script", [&] { session.attachHooks(file.hooks); });
  return failures;
}

}  // namespace cs
