// What a session's runs are given: a signature, inputs and options.

#include "core/inputs/input_words.h"
#include "core/python/bindings.h"
#include "core/python/session_handle.h"

namespace cs {
namespace {

void setArrays(SessionHandle& handle, const py::list& values) {
  std::vector<Value> arrays;
  for (const py::handle value : values) arrays.push_back(value.cast<Value>());
  SessionUse(handle)->setInputValues(arrays);
}

/// From a path, an array or None.
std::optional<InputSource> sourceOf(const py::handle& data) {
  if (data.is_none()) return std::nullopt;
  if (py::isinstance<py::bytes>(data)) return InputSource::file(data.cast<std::string>());
  return InputSource::arrays({StoredArray::held("", data.cast<Value>())});
}

/// `data` are all arrays, or all as for `--input`.
void setData(SessionHandle& handle, const py::list& data, const py::dict& options) {
  const SessionUse session(handle);
  InputRequest request{
      .image = parseImageOptions({.resize = utf8Of(options["resize"]),
                                  .channels = utf8Of(options["channels"]),
                                  .mean = utf8Of(options["mean"]),
                                  .deviation = utf8Of(options["std"]),
                                  .resampling = utf8Of(options["resampling"]),
                                  .normalizesArrays = options["normalize"].cast<bool>()}),
      .isSequence = options["sequence"].cast<bool>(),
      .splitsBatch = options["split"].cast<bool>(),
      .sound = {options["sample_rate"].cast<int32_t>(), options["hop"].cast<int32_t>()},
      .frontEnd = options["preprocess"].cast<std::string>(),
      .labels = sourceOf(options["labels"]),
      .labelColumn = utf8Of(options["label_column"]),
      .classes = sourceOf(options["classes"])};
  std::vector<StoredArray> arrays;
  for (const py::handle each : data) {
    if (py::isinstance<py::bytes>(each)) {
      request.sources.push_back(parseInputSource(each.cast<std::string>()));
    } else {
      arrays.push_back(StoredArray::held(fmt::format("arr_{}", arrays.size()), each.cast<Value>()));
    }
  }
  if (!arrays.empty()) request.sources.push_back(InputSource::arrays(std::move(arrays)));
  const py::gil_scoped_release unlocked;
  session->setInputs(std::move(request));
}

void selectRecord(SessionHandle& handle, int64_t record) {
  const SessionUse session(handle);
  const py::gil_scoped_release unlocked;
  session->selectRecord(record);
}

py::tuple recordsOf(SessionHandle& handle) {
  const InputState& inputs = SessionUse(handle)->state().inputs;
  py::list notices;
  for (const std::string& notice : inputs.notices) notices.append(toPython(notice));
  return py::make_tuple(inputs.record, inputs.recordCount, notices);
}

py::tuple runOptionsOf(SessionHandle& handle) {
  const SessionState& state = SessionUse(handle)->state();
  const RunOptions& options = state.options;
  return py::make_tuple(options.rounding == Rounding::Double ? "double" : "single",
                        options.conventions ? nameOf(*options.conventions) : "model",
                        options.order == Order::Stored ? "stored" : "depth-first", options.threads,
                        options.stepLimit, state.historyBudget,
                        options.followsMicro ? "micro" : "tflite");
}

void setRunOptions(SessionHandle& handle, const py::str& rounding, const py::str& conventions,
                   const py::str& order, int threads, int64_t stepLimit, int64_t historyBudget,
                   const py::str& target) {
  constexpr int kMostThreads = 256;
  require(threads >= 1 && threads <= kMostThreads, "threads is from 1 to {}, not {}", kMostThreads,
          threads);
  require(stepLimit >= 1, "max_steps is at least 1, not {}", stepLimit);
  require(historyBudget >= 0, "history_budget is at least 0, not {}", historyBudget);
  const SessionUse session(handle);
  session->setOptions(
      {.conventions = choose<std::optional<Format>>(
           "conventions", conventions,
           {{"model", std::nullopt}, {"tflite", Format::Tflite}, {"circle", Format::Circle}}),
       .followsMicro = choose<bool>("target", target, {{"tflite", false}, {"micro", true}}),
       .rounding = choose<Rounding>("rounding", rounding,
                                    {{"double", Rounding::Double}, {"single", Rounding::Single}}),
       .threads = threads,
       .order = choose<Order>("order", order,
                              {{"stored", Order::Stored}, {"depth-first", Order::DepthFirst}}),
       .stepLimit = stepLimit});
  session->setHistoryBudget(historyBudget);
}

}  // namespace

void bindSetup(SessionClass& sessions) {
  sessions.def("set_arrays", &setArrays)
      .def("set_data", &setData)
      .def("select_record", &selectRecord)
      .def("records", &recordsOf)
      .def("run_options", &runOptionsOf)
      .def("set_run_options", &setRunOptions)
      .def("set_signature", [](SessionHandle& handle, const py::str& key) {
        SessionUse(handle)->setSignature(utf8Of(key));
      });
}

}  // namespace cs
