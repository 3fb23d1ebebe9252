#pragma once

#include "core/ir/model.h"

namespace cs {

struct Step {
  NodeRef node;
  /// Of the innermost WHILE.
  int32_t iteration = 0;
  /// 0 in the entry graph.
  int32_t depth = 0;
  /// Of the kernel alone, when the step was first taken.
  float seconds = 0;
  /// Of a generation: the position after the tokens of its turn.
  int32_t tokensEnd = 0;
};

/// The steps that a run has taken. Copies share all but the last few.
class Timeline {
 public:
  int64_t size() const { return std::ssize(chunks_) * kChunk + std::ssize(tail_); }
  const Step& operator[](int64_t index) const {
    const int64_t chunk = index / kChunk;
    return (chunk < std::ssize(chunks_) ? *chunks_[chunk] : tail_)[index % kChunk];
  }
  /// Whether one of the first `position` steps is the operator's.
  bool hasRun(NodeRef node, int64_t position) const;
  /// INT64_MAX if it has none.
  int64_t firstStepOf(NodeRef node) const;
  /// Of the turn that takes the token at this position, or of any later one; else `size()`.
  int64_t firstStepOfToken(int64_t position) const;

  void append(const Step& step);
  void truncate(int64_t size);

 private:
  static constexpr int64_t kChunk = 4096;

  std::vector<std::shared_ptr<const std::vector<Step>>> chunks_;
  std::vector<Step> tail_;
  /// By graph and node.
  std::vector<std::vector<int64_t>> firstSteps_;
};

}  // namespace cs
