// A language model's prompt, and the generation that a run is then.

#include "core/diagnose/report/token_report.h"
#include "core/inputs/input_words.h"
#include "core/python/bindings.h"
#include "core/python/session_handle.h"
#include "core/run/generation/generation.h"

namespace cs {
namespace {

/// `prompt` is text, or a list of tokens.
void setPrompt(SessionHandle& handle, const py::object& prompt, const py::dict& options) {
  const SessionUse session(handle);
  GenerationRequest request{.steps = options["steps"].cast<int64_t>(),
                            .tokenizer = options["tokenizer"].cast<std::string>(),
                            .prefill = utf8Of(options["prefill"]),
                            .logits = utf8Of(options["logits"])};
  if (py::isinstance<py::str>(prompt)) {
    request.prompt = utf8Of(prompt);
  } else {
    for (const py::handle token : prompt) request.tokens.push_back(token.cast<int64_t>());
  }
  for (const auto [input, source] : py::dict(options["wires"]))
    request.wires.push_back({utf8Of(input), utf8Of(source)});
  const py::gil_scoped_release unlocked;
  session->setInputs({.generation = std::move(request)});
}

py::object generationOf(SessionHandle& handle) {
  const GenerationPtr& generation = SessionUse(handle)->state().run.generation;
  if (!generation) return py::none();
  return toPython(formatJson(generationAsJson(*generation)));
}

py::dict cachesOf(SessionHandle& handle) {
  const GenerationPtr& generation = SessionUse(handle)->state().run.generation;
  py::dict caches;
  for (const auto& [name, cache] : generation ? generation->caches() : Generation::Caches())
    caches[toPython(name)] = cache;
  return caches;
}

}  // namespace

void bindGeneration(SessionClass& sessions) {
  sessions.def("set_prompt", &setPrompt)
      .def("generation", &generationOf)
      .def("caches", &cachesOf)
      .def("has_prompt",
           [](SessionHandle& handle) { return SessionUse(handle)->state().prompt() != nullptr; })
      .def("attention", [](SessionHandle& handle, int64_t layer) {
        return valueOrNone(SessionUse(handle)->attentionMap(layer));
      });
}

}  // namespace cs
