#include "core/run/history.h"

#include <algorithm>

namespace cs {
namespace {

int64_t costOf(const Value& value) {
  constexpr int64_t kBookkeeping = 256;
  return value.bytes().size() + kBookkeeping;
}

}  // namespace

History::History(const Interpreter& atStart, int64_t budget)
    : budget_(budget), checkpoints_{{0, atStart}} {}

void History::setBudget(int64_t bytes) {
  budget_ = bytes;
  if (checkpointBytes_ > budget_ / 4) keepCheckpoints([](const Checkpoint&) { return false; });
  dropOverBudget();
}

void History::store(TensorVersion version, const Value& value) {
  std::vector<int64_t>& positions = positions_[version.tensor];
  if (positions.empty() || positions.back() < version.position)
    positions.push_back(version.position);
  const auto [entry, isNew] = values_.try_emplace(version);
  valueBytes_ += costOf(value) - (isNew ? 0 : costOf(entry->second));
  entry->second = value;
  if (isNew) storeOrder_.push_back(version);
  dropOverBudget();
}

std::optional<TensorVersion> History::latest(TensorRef tensor, int64_t position) const {
  const auto entry = positions_.find(tensor);
  if (entry == positions_.end()) return std::nullopt;
  const auto after = std::ranges::upper_bound(entry->second, position);
  if (after == entry->second.begin()) return std::nullopt;
  return TensorVersion{*(after - 1), tensor};
}

Value History::find(TensorVersion version) const {
  const auto entry = values_.find(version);
  return entry == values_.end() ? Value() : entry->second;
}

void History::offerCheckpoint(int64_t position, const Interpreter& interpreter) {
  if (position % checkpointInterval_ != 0 || position <= checkpoints_.back().position) return;
  const int64_t bytes = interpreter.heldBytes();
  if (checkpointBytes_ + bytes > budget_ / 4) return;
  checkpoints_.push_back({position, interpreter});
  checkpointBytes_ += bytes;
  if (std::ssize(checkpoints_) > kMostCheckpoints) {
    checkpointInterval_ *= 2;
    keepCheckpoints(
        [&](const Checkpoint& each) { return each.position % checkpointInterval_ == 0; });
  }
  dropOverBudget();
}

const History::Checkpoint& History::checkpoint(int64_t position) const {
  return *(std::ranges::upper_bound(checkpoints_, position, {}, &Checkpoint::position) - 1);
}

void History::truncate(int64_t position) {
  keepCheckpoints([&](const Checkpoint& each) { return each.position <= position; });
  for (auto& [tensor, positions] : positions_)
    positions.erase(std::ranges::upper_bound(positions, position), positions.end());
  const auto first = values_.lower_bound({position + 1, {}});
  for (auto entry = first; entry != values_.end(); ++entry) valueBytes_ -= costOf(entry->second);
  values_.erase(first, values_.end());
  std::erase_if(storeOrder_, [&](TensorVersion each) { return each.position > position; });
}

void History::keepCheckpoints(FunctionRef<bool(const Checkpoint&)> isKept) {
  std::erase_if(checkpoints_,
                [&](const Checkpoint& each) { return each.position > 0 && !isKept(each); });
  checkpointBytes_ = 0;
  for (const Checkpoint& each : std::span(checkpoints_).subspan(1))
    checkpointBytes_ += each.interpreter.heldBytes();
}

void History::dropOverBudget() {
  for (; bytes() > budget_ && !storeOrder_.empty(); storeOrder_.pop_front())
    valueBytes_ -= costOf(values_.extract(storeOrder_.front()).mapped());
}

}  // namespace cs
