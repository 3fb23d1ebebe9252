// Quantizing, repairing, and the range of one tensor.

#include "core/python/bindings.h"
#include "core/python/session_handle.h"
#include "core/quantize/range_edit.h"
#include "core/quantize/report.h"
#include "core/quantize/request.h"

namespace cs {
namespace {

std::string quantizeAsJson(SessionHandle& handle, const QuantizeWords& words) {
  const SessionUse session(handle);
  const py::gil_scoped_release unlocked;
  const QuantizedPtr quantized = session->quantize(requestFrom(words, session->facts().model()));
  session->applyQuantization();
  session.printNotices(quantized->result.notices);
  return quantizationAsJson(*quantized);
}

std::string repairAsJson(SessionHandle& handle) {
  const SessionUse session(handle);
  const py::gil_scoped_release unlocked;
  const QuantizedPtr repaired = session->repair();
  session.printNotices(repaired->result.notices);
  return quantizationAsJson(*repaired);
}

std::string suggestedRange(SessionHandle& handle, int32_t graph, TensorId tensor) {
  const SessionUse session(handle);
  const py::gil_scoped_release unlocked;
  return spell(
      suggestRange(session->facts().sharedModel(), {graph, tensor}, session->trialSetup()));
}

}  // namespace

void bindQuantization(SessionClass& sessions) {
  sessions
      .def("quantize",
           [](SessionHandle& handle, const std::string& recipe, bool isPlain,
              const std::string& ports, const py::list& holds, const std::string& config,
              const std::string& mostDrop, const std::string& target) {
             QuantizeWords words{recipe, isPlain, ports, {}, config, mostDrop};
             for (const py::handle hold : holds) words.holds.push_back(utf8Of(hold));
             if (!target.empty()) words.target = findTarget(target);
             return quantizeAsJson(handle, words);
           })
      .def("repair", &repairAsJson)
      .def("suggest_range", &suggestedRange);
}

}  // namespace cs
