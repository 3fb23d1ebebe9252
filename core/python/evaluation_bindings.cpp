// Evaluating, and the answers to one record.

#include "core/base/byte_source.h"
#include "core/diagnose/evaluate/record_results.h"
#include "core/diagnose/report/evaluation_report.h"
#include "core/python/bindings.h"
#include "core/python/metric.h"
#include "core/python/session_handle.h"

namespace cs {
namespace {

/// `function` takes a list of values and a value or None.
CustomMetric metricCalling(std::shared_ptr<PythonCaller> caller, py::object function) {
  return [caller = std::move(caller), function = share(std::move(function))](
             const std::vector<Value>& outputs, const Value& label) {
    double score = 0;
    caller->run([&] { score = (*function)(listOf(outputs), valueOrNone(label)).cast<double>(); });
    return score;
  };
}

std::string evaluateAsJson(SessionHandle& handle, int64_t top, const py::object& metric) {
  const SessionUse session(handle);
  EvaluationRequest request{.top = top};
  if (!metric.is_none()) request.metric = metricCalling(handle.caller, metric);
  const py::gil_scoped_release unlocked;
  const EvaluationPtr evaluation = session->evaluate(request);
  session.printNotices(evaluation->notices);
  return formatJson(evaluationAsJson(*evaluation));
}

py::tuple resultOf(SessionHandle& handle, const py::list& outputs) {
  const SessionUse session(handle);
  const SessionState& state = session->state();
  const OutputMeaning meaning =
      interpretOutputs(session->facts().model(), state.entry.graph,
                       session->trialSetup().records->classNames().given, state.resultForm);
  std::vector<Value> values;
  for (const py::handle output : outputs) values.push_back(output.cast<Value>());
  const Prediction prediction = predict(meaning, values);
  return py::make_tuple(formatJson(predictionAsJson(meaning, prediction)),
                        valueOrNone(prediction.mask));
}

}  // namespace

CustomMetric loadMetric(const std::shared_ptr<PythonCaller>& caller, const std::string& path) {
  return withContext(path, [&] {
    const Bytes source = ByteSource::open(path).readAll();
    CustomMetric metric;
    caller->run([&] {
      py::object function =
          fromPackage("_script", "load_metric")(fromSystem(path), py::bytes(source.text()));
      require(!function.is_none(), "it has no function metric(outputs, label)");
      metric = metricCalling(caller, std::move(function));
    });
    return metric;
  });
}

CustomMetric loadMetric(const std::string& path, const OutputSink& output) {
  return loadMetric(std::make_shared<PythonCaller>(PythonCaller::Host{output, output}), path);
}

void bindEvaluation(SessionClass& sessions) {
  sessions.def("evaluate", &evaluateAsJson)
      .def("result", &resultOf)
      .def("set_result_form", [](SessionHandle& handle, const std::string& form) {
        SessionUse(handle)->setResultForm(findResultForm(form));
      });
}

}  // namespace cs
