// Descriptions of a session's model and of its run.

#include <algorithm>
#include <cmath>

#include "core/analysis/explanation.h"
#include "core/analysis/search.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/diagnose/report/arena_report.h"
#include "core/diagnose/report/memory_report.h"
#include "core/python/session_handle.h"
#include "core/workspace/colourings.h"

namespace cs {
namespace {

std::string memoryPlanOf(SessionHandle& handle) {
  const SessionUse session(handle);
  const py::gil_scoped_release unlocked;
  const SessionState& state = session->state();
  const MemoryPlan plan =
      planMemory(session->facts(), state.entry.graph, state.options.order, session->stopToken());
  return memoryAsJson(session->facts().model(), state.entry.graph, plan);
}

void setDevice(SessionHandle& handle, const std::string& kernels, const std::string& budget) {
  SessionUse(handle)->setDevice(
      {findMicroKernels(kernels),
       budget.empty() ? std::nullopt : std::optional(parseBudget(budget))});
}

std::string arenaOf(SessionHandle& handle) {
  const SessionUse session(handle);
  const py::gil_scoped_release unlocked;
  return deviceMemoryAsJson(
      deviceMemoryOf(session->facts().model(), session->state().device, session->stopToken()));
}

py::list findParts(SessionHandle& handle, const py::str& query) {
  const SessionUse session(handle);
  py::list parts;
  for (const Found& found : search(session->facts(), utf8Of(query), session->stopToken()))
    parts.append(py::make_tuple(found.graph, found.node, found.tensor));
  return parts;
}

py::list metricOf(SessionHandle& handle, const py::str& wanted) {
  const std::vector<ColouringChoice> choices = colouringChoices(SessionUse(handle)->state());
  const std::string name = utf8Of(wanted);
  const auto choice = std::ranges::find(choices, name, &ColouringChoice::name);
  require(choice != choices.end(), "no metric is called '{}'", printable(name));
  const Colouring colouring = choice->make();
  require(colouring.isScale(), "'{}' is no number", name);
  py::list entries;
  for (int32_t graph = 0; graph < std::ssize(colouring.values); ++graph) {
    for (NodeId node = 0; node < std::ssize(colouring.values[graph]); ++node) {
      const double number = colouring.valueOf({graph, node});
      if (!std::isnan(number)) entries.append(py::make_tuple(graph, node, number));
    }
  }
  return entries;
}

py::list explain(SessionHandle& handle, int32_t graph, NodeId index, const Value& result,
                 int64_t position) {
  const SessionUse session(handle);
  const Node& node = session->facts().node({graph, index});
  require(isExplainable(node), "{} cannot be explained", operatorName(node));
  std::vector<Value> operands;
  for (const TensorId id : node.inputs)
    operands.push_back(id == kNoTensor ? Value() : session->value({graph, id}));
  const Explanation explanation =
      explainElement(node, operands, result.type(), position, session->state().options.rounding);
  py::list steps;
  for (const auto& [name, value, reason] : stepsOf(explanation))
    steps.append(py::make_tuple(name, value, reason));
  return steps;
}

}  // namespace

void bindAnalysis(SessionClass& sessions) {
  sessions.def("memory_plan", &memoryPlanOf)
      .def("set_device", &setDevice)
      .def("arena", &arenaOf)
      .def("find", &findParts)
      .def("metric", &metricOf)
      .def("explain", &explain);
}

}  // namespace cs
