#pragma once

#include "core/diagnose/match/likeness.h"
#include "core/diagnose/match/matching.h"
#include "core/diagnose/match/structure_hints.h"

namespace cs {

/// Pairs the tensors of one run with the reference's, one to one.
class Assignment {
 public:
  struct Choice {
    TensorPair pair;
    /// 0 where the sizes differ.
    double likenessDb = 0;
    /// The likeness, and a little for each other thing that speaks for the pair.
    double score = 0;
  };

  /// `settled` pairs stand, and tensors with `isLeftOut` get no partner. `structure` is null for a
  /// dump.
  Assignment(const PairingRequest& request, const StructureHints* structure, LikenessMeter& meter,
             const Trace& trace, const std::vector<Choice>& settled,
             const std::vector<bool>& isLeftOut);

  /// In execution order.
  std::vector<Choice> choices() const;
  /// The further tensors of a dump that are copies of one with a partner.
  const std::vector<TensorPair>& copies() const { return copies_; }
  bool leavesReferenceOver() const;

 private:
  bool isOpen(TensorId tensor) const {
    return counterparts_[tensor] < 0 && !isLeftOut_[tensor] && trace_[tensor];
  }
  bool isFree(int32_t index) const { return partners_[index] == kNoTensor; }
  void take(const Choice& choice);
  void release(TensorId tensor);

  std::vector<Hint> hintsFor(TensorId tensor, const Counterparts& counterparts) const;
  std::optional<Choice> weigh(TensorId tensor, const Hint& hint);
  void indexBySize();
  void addLookalikes(TensorId tensor, std::vector<Choice>& offers);

  void takeMutualBest();
  void learnLayouts();
  void takeAllHinted();
  /// `copiesLater` tells the reference's tensors that equal a later one of the model.
  void takeHinted(TensorId tensor, const std::vector<bool>& copiesLater);
  Choice bestAcrossFusion(Choice choice);
  void takeInOrder();
  void takeInGap(std::span<const int32_t> leftOver, std::span<const TensorId> open);
  void passOnToTail(TensorId tail, int32_t reference);
  void followReaders();

  const PairingRequest& request_;
  const DataFlow& flow_;
  const std::vector<ReferenceTensor>& tensors_;
  const StructureHints* structure_;
  LikenessMeter& meter_;
  const Trace& trace_;
  const std::vector<bool>& isLeftOut_;

  struct SizeGroup {
    std::vector<int32_t> theirs;
    /// How many of the model's tensors look here, and how many have so far.
    int64_t seekers = 0;
    int64_t served = 0;
  };
  std::map<int64_t, SizeGroup> bySize_;
  /// The length at which a log stops printing each tensor, or 0.
  int64_t printLimit_ = 0;

  Counterparts counterparts_;
  /// By reference tensor.
  std::vector<TensorId> partners_;
  /// By tensor of the model.
  std::vector<std::optional<Choice>> chosen_;
  std::vector<TensorPair> copies_;
};

}  // namespace cs
