#include "core/diagnose/compare/tally.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/diagnose/compare/guided_run.h"

namespace cs {
namespace {

constexpr size_t kFirstRecordsKept = 3;

std::string describe(const NoiseAccount& account, bool holdsIndices) {
  if (holdsIndices && account.signal == 1) return "its result is not the reference's";
  if (holdsIndices) {
    return fmt::format(
        "{:.0f} of its {} differ from the reference's, where rounding explains {:.0f}",
        account.actual, plural(std::llround(account.signal), "result"), account.predicted);
  }
  return fmt::format("its result has an SQNR of {:.1f} dB, where rounding would leave {:.0f} dB",
                     account.inDb(account.actual),
                     account.inDb(std::max(account.predicted, account.negligible)));
}

}  // namespace

Tally::Tally(const DataFlow& flow, const Reference& reference, const DataFlow* referenceFlow,
             const std::vector<TensorPair>& inputMatches, const std::vector<TensorPair>& matches,
             Comparison& result)
    : flow_(flow), result_(result), worstOf_(matches.size()) {
  std::vector<bool> isUsed(reference.tensors.size());
  std::vector<bool> isMatched(flow.graph().tensors.size());
  for (const TensorPair& match : inputMatches) isUsed[match.reference] = true;
  for (const TensorPair& match : matches) {
    isUsed[match.reference] = isMatched[match.tensor] = true;
    const TensorError error(channelAxisOf(flow, match.tensor, flow.typeOf(match.tensor).shape));
    result.tensors.push_back({match, flow.topology().producer(match.tensor),
                              reference.labelOf(match.reference), error, error});
  }
  // Lists and resources have nothing to be matched by.
  const auto isHandle = [](DType dtype) { return kindOf(dtype) == DTypeKind::Handle; };
  for (const TensorId id : flow.computed()) {
    if (!isMatched[id] && !isHandle(flow.typeOf(id).dtype)) result.unmatched.push_back(id);
  }
  for (int32_t i = 0; i < std::ssize(isUsed); ++i) {
    const Value& value = reference.tensors[i].value;
    if (!isUsed[i] && value && !isHandle(value.dtype()))
      result.unmatchedReference.push_back(reference.labelOf(i));
  }
  findOutputs(referenceFlow);
}

void Tally::findOutputs(const DataFlow* referenceFlow) {
  std::vector<std::optional<size_t>> rowOf(flow_.graph().tensors.size());
  for (size_t row = result_.tensors.size(); row-- > 0;)
    rowOf[result_.tensors[row].match.tensor] = row;
  for (const TensorId output : flow_.graph().outputs) {
    std::vector<size_t> rows;
    for (TensorId id = output; flow_.varies(id) && flow_.producer(id);) {
      if (rowOf[id]) rows.push_back(*rowOf[id]);
      const OpEntry& entry = operatorOf(*flow_.producer(id));
      if (!entry.has(Trait::Adapts) && !entry.has(Trait::HasFixedRange)) break;
      id = flow_.producer(id)->input(0);
    }
    if (!rows.empty()) result_.outputs.push_back({rows.front(), rows.back()});
  }
  // The model may go on where the reference ends.
  const bool goesOn = referenceFlow && result_.outputs.empty();
  for (size_t row = 0; goesOn && row < result_.tensors.size(); ++row) {
    if (referenceFlow->topology().isOutput(result_.tensors[row].match.reference))
      result_.outputs.push_back({row, row});
  }
  for (const ComparedOutput& output : result_.outputs) {
    const TensorId id = result_.tensors[output.row].match.tensor;
    result_.gaps.emplace_back(tensorLabel(flow_.graph(), id),
                              portName(*result_.model, flow_.graph(), id));
  }
}

void Tally::add(RecordValues record) {
  Health health;
  std::vector<double> noises(record.tensors.size());
  for (size_t row = 0; row < record.tensors.size(); ++row) {
    const auto& [plain, local, reference] = record.tensors[row];
    const NoiseAccount& account = record.accounts[row];
    ComparedTensor& compared = result_.tensors[row];
    if (reference) compared.local.add(local, reference);
    if (reference && plain) noises[row] = compared.accumulated.add(plain, reference).noise;
    compared.account += account;
    if (!account.departs()) continue;
    if (!compared.firstFaultyRecord) compared.firstFaultyRecord = result_.records;
    const NoiseAccount& worst = worstOf_[row].account;
    if (account.actual - account.allowed > worst.actual - worst.allowed)
      worstOf_[row] = {account, record.name};
    // Among many records, one passes its limit by luck.
    if (compared.account.departs() || account.actual > 2 * account.allowed)
      health = std::min(health, {row, -account.actual});
  }
  for (size_t i = 0; i < result_.outputs.size(); ++i) {
    const RecordValues::Triple& values = record.tensors[result_.outputs[i].row];
    if (values.reference && values.plain)
      result_.gaps[i].add(values.plain, values.reference, record.name);
    if (health.faultyRow == SIZE_MAX) health.calm -= noises[result_.outputs[i].logitsRow];
  }
  if (firstRecords_.size() < kFirstRecordsKept) firstRecords_.push_back(record);
  if (!worstHealth_ || health < *worstHealth_) {
    worstHealth_ = health;
    worstIndex_ = result_.records;
    result_.worstRecord = std::move(record);
  }
  ++result_.records;
}

std::string Tally::departureOf(size_t row) {
  const NoiseAccount& whole = result_.tensors[row].account;
  const bool holdsIndices = !holdsReals(flow_.typeOf(result_.tensors[row].match.tensor));
  if (!whole.flaw.empty()) return whole.flaw;
  if (whole.departs()) return describe(whole, holdsIndices);
  // The worst of n records is further out than a single one, and a faint one is all luck.
  const auto records = static_cast<double>(result_.records);
  const auto& [worst, name] = worstOf_[row];
  const double allowed = std::max(worst.allowed, whole.allowed / records) * (1 + std::log(records));
  if (holdsIndices || worst.actual <= allowed) return {};
  return fmt::format("in {} {}", printable(name), describe(worst, false));
}

void Tally::finish() {
  for (size_t row = 0; row < result_.tensors.size(); ++row) {
    ComparedTensor& compared = result_.tensors[row];
    std::string reason = departureOf(row);
    if (reason.empty()) continue;
    compared.fault = {Finding::Kind::Departure,
                      Finding::Severity::Fault,
                      NodeRef{flow_.index(), compared.node},
                      std::move(reason),
                      compared.match.tensor,
                      {{"local_db", compared.localDb()}, {"limit_db", compared.limitDb()}}};
  }
}

std::vector<const RecordValues*> Tally::sample() const {
  std::vector<const RecordValues*> records{&result_.worstRecord};
  for (int64_t i = 0; i < std::ssize(firstRecords_); ++i) {
    if (i != worstIndex_) records.push_back(&firstRecords_[i]);
  }
  return records;
}

}  // namespace cs
