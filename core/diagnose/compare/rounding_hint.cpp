#include "core/diagnose/compare/rounding_hint.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/diagnose/match/trace.h"

namespace cs {

std::string roundingHint(const Comparison& comparison, TrialSetup setup) {
  const RecordValues& record = comparison.worstRecord;
  std::vector<size_t> rows;
  int64_t exact = 0;
  for (size_t row = 0; row < comparison.tensors.size(); ++row) {
    const Value& dumped = record.tensors[row].reference;
    if (!dumped || !dumped.type().isQuantized() ||
        comparison.tensors[row].match.alignment.isExcerpt())
      continue;
    rows.push_back(row);
    exact += identical(record.tensors[row].local, record.tensors[row].reference);
  }
  if (exact == std::ssize(rows)) return {};

  std::vector<bool> isMatched(record.operands.size());
  for (const ComparedTensor& each : comparison.tensors) isMatched[each.match.tensor] = true;
  RunOptions& options = setup.options;
  options.rounding = options.rounding == Rounding::Double ? Rounding::Single : Rounding::Double;
  Runner runner(comparison.model, comparison.graph, setup);
  const Trace other = traceRun(runner, record.inputs.values, [&](TensorId id, const Value&) {
    return isMatched[id] ? record.operands[id] : Value();
  });
  int64_t exactOtherwise = 0;
  for (const size_t row : rows) {
    exactOtherwise +=
        identical(other[comparison.tensors[row].match.tensor], record.tensors[row].reference);
  }
  if (exactOtherwise <= exact) return {};
  const std::string_view name = nameOf(options.rounding);
  if (exactOtherwise == std::ssize(rows))
    return fmt::format("With {} rounding, every integer tensor of the dump matches exactly.", name);
  return fmt::format("With {} rounding, {} of the dump's {} match exactly, instead of {}.", name,
                     exactOtherwise, plural(std::ssize(rows), "integer tensor"), exact);
}

}  // namespace cs
