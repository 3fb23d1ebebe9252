#include "core/run/timeline.h"

#include <utility>

namespace cs {

bool Timeline::hasRun(NodeRef node, int64_t position) const { return firstStepOf(node) < position; }

int64_t Timeline::firstStepOf(NodeRef node) const {
  const bool isKnown = node.graph < std::ssize(firstSteps_) && node.node >= 0 &&
                       node.node < std::ssize(firstSteps_[node.graph]);
  return isKnown ? firstSteps_[node.graph][node.node] : INT64_MAX;
}

int64_t Timeline::firstStepOfToken(int64_t position) const {
  int64_t first = 0;
  for (int64_t end = size(); first < end;) {
    const int64_t middle = (first + end) / 2;
    (*this)[middle].tokensEnd > position ? end = middle : first = middle + 1;
  }
  return first;
}

void Timeline::append(const Step& step) {
  if (step.node.node != kNoNode) {
    if (step.node.graph >= std::ssize(firstSteps_)) firstSteps_.resize(step.node.graph + 1);
    std::vector<int64_t>& first = firstSteps_[step.node.graph];
    if (step.node.node >= std::ssize(first)) first.resize(step.node.node + 1, INT64_MAX);
    first[step.node.node] = std::min(first[step.node.node], size());
  }
  tail_.push_back(step);
  if (std::ssize(tail_) == kChunk)
    chunks_.push_back(std::make_shared<std::vector<Step>>(std::exchange(tail_, {})));
}

void Timeline::truncate(int64_t size) {
  if (size >= this->size()) return;
  if (const int64_t chunk = size / kChunk; chunk < std::ssize(chunks_)) {
    tail_ = *chunks_[chunk];
    chunks_.resize(chunk);
  }
  tail_.resize(size % kChunk);
  for (std::vector<int64_t>& graph : firstSteps_) {
    for (int64_t& first : graph) {
      if (first >= size) first = INT64_MAX;
    }
  }
}

}  // namespace cs
