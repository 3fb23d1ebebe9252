#include "core/diagnose/compare/guided_run.h"

#include "core/compute/encoding.h"
#include "core/compute/error_sums.h"
#include "core/compute/real_reader.h"
#include "core/diagnose/compare/dither.h"
#include "core/diagnose/match/alignment.h"

namespace cs {
namespace {

void startShadow(RoundingShadow& shadow, const RecordInputs& inputs) {
  shadow.clear();
  for (size_t i = 0; i < inputs.values.size(); ++i) {
    const Value& value = inputs.values[i];
    if (holdsReals(value.type()))
      shadow.set(value, Forecast::ofStored(realsOf(inputs.given[i]), value));
  }
}

/// What the reference clips is no fault of the model, so it counts as noise.
double noiseOf(const Forecast& forecast) {
  if (!isNumeric(forecast.exact.dtype()) || sharesBytes(forecast.noisy, forecast.exact)) return 0;
  const ErrorSums sums = errorsByChannel(forecast.noisy, forecast.exact, {})[0];
  // For indices, this is at least the number that differ.
  return isFloat(forecast.exact.dtype()) ? sums.noise
                                         : std::min(sums.absolute, static_cast<double>(sums.count));
}

}  // namespace

int64_t channelAxisOf(const DataFlow& flow, TensorId id, const Shape& shape) {
  const Node* node = flow.producer(flow.source(id));
  if (!node || node->code != Op::Concatenation || flow.typeOf(node->output()).shape != shape)
    return -1;
  const int64_t given = node->options.integer("axis");
  const int64_t axis = given < 0 ? given + std::ssize(shape) : given;
  return shape[axis] < shape.back() ? axis : -1;
}

GuidedRun::GuidedRun(const DataFlow& flow, std::vector<TensorPair> pairs, double roundoff)
    : flow_(flow),
      pairs_(std::move(pairs)),
      roundoff_(roundoff),
      rowsOf_(flow.graph().tensors.size()),
      isWithheld_(pairs_.size()) {
  for (size_t row = 0; row < pairs_.size(); ++row) rowsOf_[pairs_[row].tensor].push_back(row);
}

Value GuidedRun::measure(size_t row, const Value& local, const Forecast& forecast,
                         const Value& plain, const ReferenceRun& theirs,
                         RecordValues& record) const {
  const TensorPair& pair = pairs_[row];
  const ReferenceTensor& tensor = theirs.tensors[pair.reference];
  if (!tensor.value) return {};
  // Each inference of a log may have lost other numbers.
  const Alignment alignment = alignExcerpt(local, tensor).value_or(Alignment{pair.alignment.axes});
  const Value reference = alignedWith(local.type(), tensor, alignment);
  if (!reference) {
    if (tensor.value.count() != local.count()) {
      record.accounts[row].flaw =
          fmt::format("its result has the shape {}, and the reference's {}",
                      formatShape(local.shape()), formatShape(tensor.value.shape()));
    }
    return {};
  }
  const auto part = [&](const Value& whole) { return excerptOf(whole, alignment); };
  const Value measured = part(local);
  record.tensors[row] = {plain && plain.shape() == local.shape() ? part(plain) : Value(), measured,
                         reference};
  const ReferenceNoise noise{theirs.noises.empty() ? 0 : theirs.noises[pair.reference],
                             reference.type().isQuantized() ? 0 : tensor.resolution, roundoff_,
                             reference.type().isQuantized() && !tensor.value.type().isQuantized()};
  record.accounts[row] = accountFor(measured, reference,
                                    {part(forecast.exact), part(forecast.clamped),
                                     part(forecast.noisy), forecast.hasExactOperands},
                                    noise, channelAxisOf(flow_, pair.tensor, measured.shape()));
  return alignment.isExcerpt() || isWithheld_[row] ? Value() : reference;
}

RecordValues GuidedRun::run(Runner& runner, RoundingShadow& shadow, const RecordInputs& inputs,
                            const Trace& plain, const ReferenceRun& theirs) const {
  RecordValues record{.inputs = inputs,
                      .tensors = std::vector<RecordValues::Triple>(pairs_.size()),
                      .accounts = std::vector<NoiseAccount>(pairs_.size()),
                      .operands = plain,
                      .exact = Trace(plain.size()),
                      .referenceTrace = theirs.trace};
  const auto guide = [&](TensorId id, const Value& local) {
    record.operands[id] = local;
    if (!flow_.varies(id) || !isNumeric(local.dtype())) return Value();
    const Forecast forecast = shadow.of(local);
    record.exact[id] = forecast.exact;
    Value replacement;
    for (const size_t row : rowsOf_[id]) {
      const Value reference = measure(row, local, forecast, plain[id], theirs, record);
      if (!reference || replacement) continue;
      record.operands[id] = replacement = encodedAs(reference, local.type());
      if (!holdsReals(local.type())) continue;
      // The reference's next operator has read more digits than were stored.
      const bool isStored = reference.type().isQuantized();
      const double resolution = isStored ? 0 : theirs.tensors[pairs_[row].reference].resolution;
      Forecast start = Forecast::ofStored(realsOf(reference), replacement);
      start.noisy = dithered(start.noisy, resolution, isStored ? 0 : roundoff_, id);
      shadow.set(replacement, std::move(start));
    }
    return replacement;
  };
  startShadow(shadow, inputs);
  traceRun(runner, inputs.values, guide, &shadow);
  shadow.clear();
  return record;
}

ReferenceRun runReference(const DataFlow& flow, const Reference& reference, Runner& runner,
                          RoundingShadow& shadow, const RecordInputs& inputs,
                          const std::vector<TensorPair>& pairs) {
  ReferenceRun run{reference.tensors, {}, std::vector<double>(reference.tensors.size())};
  std::vector<bool> isPaired(run.noises.size());
  for (const TensorPair& pair : pairs) isPaired[pair.reference] = true;
  const auto note = [&](TensorId id, const Value& real) {
    if (!isPaired[id]) return Value();
    run.noises[id] = noiseOf(shadow.of(real));
    shadow.set(real, Forecast::ofExact(realsOf(real)));
    return Value();
  };
  startShadow(shadow, inputs);
  run.trace = traceRun(runner, inputs.values, note, pairs.empty() ? nullptr : &shadow);
  shadow.clear();
  for (TensorId id = 0; id < std::ssize(run.trace); ++id)
    run.tensors[id].value = flow.varies(id) ? run.trace[id] : Value();
  return run;
}

}  // namespace cs
