#include "core/analysis/check/model_check.h"

#include <algorithm>

#include "core/analysis/check/run_check.h"
#include "core/base/cancel.h"
#include "core/base/error.h"
#include "core/run/interpreter.h"

namespace cs {

std::string_view nameOf(ProblemKind kind) {
  constexpr std::string_view kNames[] = {
      "invalid", "shape", "no_kernel", "oddity", "scale",      "bias_scale",      "concat_range",
      "dead",    "nan",   "inf",       "fp16",   "saturation", "constant_output", "run_failed"};
  static_assert(std::size(kNames) == static_cast<size_t>(ProblemKind::RunFailed) + 1);
  return kNames[static_cast<size_t>(kind)];
}

bool CheckResult::hasFault() const { return std::ranges::any_of(problems, &Problem::isFault); }

CheckResult checkModel(const ModelFacts& facts, const InputRequest& request,
                       std::optional<int64_t> record, const std::stop_token& stop) {
  CheckResult result{checkFile(facts), {}};
  if (!facts.problems().empty()) {
    result.notices.emplace_back("the model is invalid, so it was not run");
    return result;
  }
  const InputSet inputs(facts.sharedModel(), entryPoint(facts.model()), request);
  const bool hasRealInputs =
      facts.graph(0).inputs.empty() || std::ranges::any_of(request.sources, [](const auto& text) {
        return InputSource::parse(text).kind != InputSource::Kind::Random;
      });
  RunCheck check(facts, hasRealInputs, result.problems);
  Program program(facts.sharedModel());
  Interpreter interpreter(program);
  std::set<std::string> notices;
  std::vector<Value> firstInputs;
  bool inputsVaried = false;

  const int64_t first = record.value_or(0);
  for (int64_t index = first; index == first || (!record && index < inputs.size()); ++index) {
    const InputRecord given = inputs.read(index);
    for (const std::string& notice : given.notices) {
      if (notices.insert(notice).second) result.notices.push_back(notice);
    }
    if (index == first) firstInputs = given.values;
    inputsVaried |= !std::ranges::equal(firstInputs, given.values, identical);
    if (!request.isSequence) interpreter = Interpreter(program);
    interpreter.setObservers({&check});
    check.setRecord(given.name);
    interpreter.start(0, given.values);
    try {
      for (; !interpreter.isFinished(); interpreter.step()) throwIfCancelled(stop);
    } catch (const Error& error) {
      check.runFailed(interpreter.current(), error.what());
      inputsVaried = false;
      break;
    }
  }
  check.finish(inputsVaried);
  std::ranges::stable_sort(result.problems, {}, [&](const Problem& problem) {
    return problem.node ? check.positionOf(*problem.node) : -1;
  });
  return result;
}

}  // namespace cs
