#include "core/diagnose/check/model_check.h"

#include <algorithm>

#include "core/base/cancel.h"
#include "core/base/error.h"
#include "core/diagnose/check/run_check.h"
#include "core/inputs/inputs.h"
#include "core/run/interpreter.h"

namespace cs {

bool CheckResult::hasFault() const { return std::ranges::any_of(findings, &Finding::isFault); }

CheckResult checkModel(const ModelFacts& facts, const CheckRequest& request) {
  CheckResult result{checkFile(facts, request.stop, request.target), {}};
  if (!facts.problems().empty()) {
    result.notices.emplace_back("the model is invalid, so it was not run");
    return result;
  }
  const EntryPoint entry = entryPoint(facts.model(), request.signature);
  const InputSet inputs(facts.sharedModel(), entry, request.inputs);
  const bool hasRealInputs =
      entry.inputs.empty() || std::ranges::any_of(request.inputs.sources, [](const auto& text) {
        return InputSource::parse(text).kind != InputSource::Kind::Random;
      });
  RunCheck check(facts, entry.graph, hasRealInputs, result.findings);
  Program program(facts.sharedModel(), request.options);
  Interpreter interpreter(program);
  std::set<std::string> notices;
  std::vector<Value> firstInputs;
  bool inputsVaried = false;

  const int64_t count = request.record ? 1 : inputs.size();
  for (int64_t index = 0; index < count; ++index) {
    const InputRecord given = inputs.read(request.record.value_or(index));
    for (const std::string& notice : given.notices) {
      if (notices.insert(notice).second) result.notices.push_back(notice);
    }
    if (index == 0) firstInputs = given.values;
    inputsVaried |= !std::ranges::equal(firstInputs, given.values, identical);
    if (!request.inputs.isSequence) interpreter = Interpreter(program);
    interpreter.setObservers({&check});
    check.setRecord(given.name);
    interpreter.start(entry.graph, given.values);
    try {
      for (; !interpreter.isFinished(); interpreter.step()) throwIfCancelled(request.stop);
    } catch (const Error& error) {
      check.runFailed(interpreter.current(), error.what());
      inputsVaried = false;
      break;
    }
    if (request.progress) request.progress(index + 1, count);
  }
  check.finish(inputsVaried);
  std::ranges::stable_sort(result.findings, {}, [&](const Finding& finding) {
    return finding.node ? check.positionOf(*finding.node) : -1;
  });
  return result;
}

}  // namespace cs
