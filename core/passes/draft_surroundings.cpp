#include "core/passes/draft_surroundings.h"

namespace cs {

DraftSurroundings::DraftSurroundings(const Rewriter& rewriter)
    : Surroundings(rewriter.graph()), rewriter_(rewriter) {}

DraftSurroundings::DraftSurroundings(const Edit& edit, const Edit::Effect& effect)
    : DraftSurroundings(edit.graph()) {
  hidden_.insert(effect.removed.begin(), effect.removed.end());
  for (size_t i = 0; i < edit.added().size(); ++i) {
    if (!effect.isNeeded[i]) continue;
    changed_.push_back(edit.added()[i]);
    changed_.back().id = kNoNode;
  }
  for (const auto& [old, value] : edit.forwards()) {
    // Between two computed tensors of one type, only float16 weights make a difference to a target.
    // Passing over the rest keeps a chain of merges linear, however many read its end.
    if (rewriter_.isConstant(old) == rewriter_.isConstant(value) && !isDecodedFloat16(old) &&
        !isDecodedFloat16(value))
      continue;
    for (const RewriterNode* reader : rewriter_.readers(old)) {
      if (hidden_.insert(reader->id).second) changed_.push_back(*reader);
    }
  }
  const std::unordered_map<TensorId, TensorId> aliases(edit.forwards().begin(),
                                                       edit.forwards().end());
  for (size_t i = 0; i < changed_.size(); ++i) {
    for (TensorId& input : changed_[i].inputs) {
      while (aliases.contains(input)) input = aliases.at(input);
      readers_.emplace(input, i);
    }
    for (const TensorId output : changed_[i].outputs) producers_[output] = i;
  }
}

const Node* DraftSurroundings::producer(TensorId id) const {
  const auto drafted = producers_.find(id);
  return drafted != producers_.end() ? &changed_[drafted->second] : rewriter_.producer(id);
}

std::vector<const Node*> DraftSurroundings::readers(TensorId id) const {
  std::vector<const Node*> nodes;
  for (const RewriterNode* reader : rewriter_.readers(id)) {
    if (!hidden_.contains(reader->id)) nodes.push_back(reader);
  }
  for (auto [entry, end] = readers_.equal_range(id); entry != end; ++entry)
    nodes.push_back(&changed_[entry->second]);
  return nodes;
}

}  // namespace cs
