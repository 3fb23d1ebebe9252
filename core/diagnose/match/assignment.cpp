#include "core/diagnose/match/assignment.h"

#include <algorithm>
#include <cmath>

namespace cs {
namespace {

using Trust = Hint::Trust;
using Choice = Assignment::Choice;

/// Likenesses that are closer than this are a tie.
constexpr double kTieDb = 1;
/// A partner that is vouched for and this alike ends the search.
constexpr double kSureDb = 20;
/// The search by values looks at so many equally large tensors, around the same place in order.
constexpr int64_t kSearchWindow = 256;

double bonusFor(Trust trust) {
  constexpr double kBonuses[] = {0, 0.1, 0.2, 0.5, 3};
  return kBonuses[static_cast<size_t>(trust)];
}

bool reencodes(const DataFlow& flow, TensorId tensor) {
  return operatorOf(*flow.producer(tensor)).has(Trait::Reencodes);
}

bool isFusedTail(const DataFlow& flow, const Node& node) {
  return operatorOf(node).has(Trait::Elementwise) && flow.dataInputs(node).size() == 1;
}

}  // namespace

Assignment::Assignment(const PairingRequest& request, const StructureHints* structure,
                       LikenessMeter& meter, const Trace& trace, const std::vector<Choice>& settled,
                       const std::vector<bool>& isLeftOut)
    : request_(request),
      flow_(request.flow),
      tensors_(request.reference.tensors),
      structure_(structure),
      meter_(meter),
      trace_(trace),
      isLeftOut_(isLeftOut),
      counterparts_(trace.size(), -1),
      partners_(tensors_.size(), kNoTensor),
      chosen_(trace.size()) {
  for (const TensorPair& input : request.inputMatches) take({input});
  for (const Choice& choice : settled) take(choice);
  indexBySize();
  takeMutualBest();
  learnLayouts();
  takeAllHinted();
  structure ? followReaders() : takeInOrder();
  std::erase_if(copies_, [&](const TensorPair& copy) { return !isFree(copy.reference); });
}

std::vector<Choice> Assignment::choices() const {
  std::vector<Choice> all;
  for (const TensorId id : flow_.computed()) {
    if (chosen_[id]) all.push_back(*chosen_[id]);
  }
  return all;
}

bool Assignment::leavesReferenceOver() const {
  for (int32_t i = 0; i < std::ssize(tensors_); ++i) {
    if (tensors_[i].value && isFree(i)) return true;
  }
  return false;
}

void Assignment::take(const Choice& choice) {
  counterparts_[choice.pair.tensor] = choice.pair.reference;
  partners_[choice.pair.reference] = choice.pair.tensor;
  chosen_[choice.pair.tensor] = choice;
}

void Assignment::release(TensorId tensor) {
  if (counterparts_[tensor] >= 0) partners_[counterparts_[tensor]] = kNoTensor;
  counterparts_[tensor] = -1;
  chosen_[tensor].reset();
}

std::vector<Hint> Assignment::hintsFor(TensorId tensor, const Counterparts& counterparts) const {
  std::vector<Hint> hints = request_.names.of(tensor);
  if (structure_) std::ranges::copy(structure_->of(tensor, counterparts), back_inserter(hints));
  std::erase_if(hints, [&](const Hint& hint) { return !tensors_[hint.reference].value; });
  return hints;
}

std::optional<Choice> Assignment::weigh(TensorId tensor, const Hint& hint) {
  const Value& own = trace_[tensor];
  const ReferenceTensor& theirs = tensors_[hint.reference];
  TensorPair pair{tensor, hint.reference, hint.how, {}, hint.vouches()};
  const std::optional<Likeness> likeness = meter_.measure(own, hint.reference);
  if (!likeness) {
    // The same operator, with a result of another size.
    const bool isMisfit = hint.vouches() && theirs.form == ReferenceTensor::Form::Array &&
                          theirs.value.count() != own.count();
    return isMisfit ? std::optional(Choice{pair}) : std::nullopt;
  }
  pair.alignment = likeness->alignment;
  pair.isAlike = likeness->isTelling();
  const bool mayBeExcerpt = hint.trust > Trust::Slight || theirs.value.count() == printLimit_;
  if (pair.alignment.isExcerpt() ? !mayBeExcerpt && !pair.isAlike
                                 : !likeness->hasShape && !pair.isAlike &&
                                       hint.trust < (structure_ ? Trust::Fair : Trust::Twin))
    return std::nullopt;
  const double forShape = 0.3 * (likeness->hasShape + likeness->hasExactShape);
  return Choice{pair, likeness->db(), likeness->db() + bonusFor(hint.trust) + forShape};
}

void Assignment::indexBySize() {
  constexpr size_t kFewestAtLimit = 3;
  for (int32_t i = 0; i < std::ssize(tensors_); ++i) {
    if (!tensors_[i].value || (!structure_ && request_.names.isNamed(i))) continue;
    const int64_t count = tensors_[i].value.count();
    bySize_[count].theirs.push_back(i);
    if (tensors_[i].isPrinted() && bySize_[count].theirs.size() >= kFewestAtLimit)
      printLimit_ = std::max(printLimit_, count);
  }
  for (const TensorId id : flow_.computed()) {
    const auto group = trace_[id] ? bySize_.find(trace_[id].count()) : bySize_.end();
    if (group != bySize_.end()) ++group->second.seekers;
  }
}

void Assignment::addLookalikes(TensorId tensor, std::vector<Choice>& offers) {
  const int64_t count = trace_[tensor].count();
  // Raw data is counted in bytes.
  for (const int64_t size : {count, 2 * count, 4 * count, 8 * count, printLimit_}) {
    const auto found = bySize_.find(size);
    if (found == bySize_.end()) continue;
    const SizeGroup& group = found->second;
    const int64_t all = std::ssize(group.theirs);
    if (size != count && tensors_[group.theirs[0]].form == ReferenceTensor::Form::Array) continue;
    const int64_t middle = all * group.served / std::max<int64_t>(group.seekers, 1);
    const int64_t first =
        std::max<int64_t>(0, std::min(middle - kSearchWindow / 2, all - kSearchWindow));
    for (int64_t i = first; i < std::min(all, first + kSearchWindow); ++i) {
      const auto offer = weigh(tensor, {group.theirs[i], PairedBy::Values, Trust::None});
      if (offer && offer->pair.isAlike) offers.push_back(*offer);
    }
  }
}

/// Two tensors belong together if neither resembles a third one more.
void Assignment::takeMutualBest() {
  Counterparts likeliest = counterparts_;
  std::vector<double> bestForReference(tensors_.size());
  std::vector<Choice> alike;
  for (const TensorId id : flow_.computed()) {
    if (!trace_[id]) continue;
    if (const auto group = bySize_.find(trace_[id].count()); group != bySize_.end())
      ++group->second.served;
    if (!isOpen(id)) continue;
    std::vector<Choice> offers;
    bool isSure = false;
    for (const Hint& hint : hintsFor(id, likeliest)) {
      const std::optional<Choice> offer = weigh(id, hint);
      if (!offer || (hint.trust == Trust::None && !offer->pair.isAlike)) continue;
      offers.push_back(*offer);
      isSure |= hint.vouches() &&
                offer->likenessDb >= (structure_ && hint.trust == Trust::Named ? 0 : kSureDb);
    }
    if (!isSure) addLookalikes(id, offers);
    if (offers.empty()) continue;
    const Choice best = *std::ranges::max_element(offers, {}, &Choice::score);
    likeliest[id] = best.pair.reference;
    for (Choice& offer : offers) {
      double& most = bestForReference[offer.pair.reference];
      if (offer.pair.isAlike) most = std::max(most, offer.score);
      if (offer.pair.isAlike && offer.score >= best.score - kTieDb) alike.push_back(offer);
    }
  }
  std::ranges::stable_sort(alike, std::greater(), &Choice::score);
  std::vector<bool> isCopied(tensors_.size());
  for (const Choice& offer : alike) {
    const auto [id, index] = std::pair(offer.pair.tensor, offer.pair.reference);
    if (!isFree(index) || offer.score < bestForReference[index] - kTieDb) continue;
    if (isOpen(id)) {
      take(offer);
    } else if (!structure_ && offer.likenessDb == chosen_[id]->likenessDb && !isCopied[index]) {
      isCopied[index] = true;
      copies_.push_back(offer.pair);
    }
  }
}

void Assignment::learnLayouts() {
  std::map<int64_t, std::map<Ints, int64_t>> votes;
  for (const std::optional<Choice>& choice : chosen_) {
    if (!choice || !choice->pair.isAlike) continue;
    const Shape& shape = trace_[choice->pair.tensor].shape();
    // With fewer axes that are longer than 1, all layouts are the same.
    if (std::ssize(shape) - std::ranges::count(shape, 1) > 1)
      ++votes[std::ssize(shape)][choice->pair.alignment.axes];
  }
  for (const auto& [rank, layouts] : votes) {
    meter_.expectLayout(rank, std::ranges::max_element(layouts, {}, [](const auto& each) {
                                return each.second;
                              })->first);
  }
}

/// One side may do in one operator what the other does in several.
Choice Assignment::bestAcrossFusion(Choice choice) {
  const TensorId own = choice.pair.tensor;
  const int32_t theirs = choice.pair.reference;
  const auto consider = [&](TensorId id, int32_t index) {
    if (!isOpen(id) || !isFree(index) || !tensors_[index].value) return;
    const std::optional<Choice> other = weigh(id, {index, choice.pair.how, Trust::Fair});
    if (other && other->likenessDb > choice.likenessDb + kTieDb / 2) choice = *other;
  };
  for (const TensorId id : flow_.fusableTail(own)) consider(id, theirs);
  if (!request_.referenceFlow) return choice;
  for (const TensorId index : request_.referenceFlow->fusableTail(theirs)) consider(own, index);
  return choice;
}

/// A block of layers repeats the result of its last one, and has a name that all inside it bear.
void Assignment::takeAllHinted() {
  std::multimap<TensorId, int32_t> copiesOf;
  std::vector<bool> copiesLater(tensors_.size());
  for (const TensorPair& copy : copies_) {
    copiesOf.emplace(copy.tensor, copy.reference);
    copiesLater[copy.reference] = true;
  }
  for (const TensorId id : flow_.computed()) {
    for (auto [copy, end] = copiesOf.equal_range(id); copy != end; ++copy)
      copiesLater[copy->second] = false;
    if (isOpen(id)) takeHinted(id, copiesLater);
  }
}

void Assignment::takeHinted(TensorId tensor, const std::vector<bool>& copiesLater) {
  std::vector<Hint> hints = hintsFor(tensor, counterparts_);
  std::erase_if(hints,
                [&](const Hint& hint) { return copiesLater[hint.reference] && !hint.vouches(); });
  const auto isOnOffer = [&](const Hint& hint) { return isFree(hint.reference) && hint.vouches(); };
  if (structure_ && std::ranges::count_if(hints, isOnOffer) != 1)
    std::ranges::copy(structure_->byWeights(tensor), back_inserter(hints));
  // A change of type has the counterpart of its operand, unless something vouches for another.
  if (reencodes(flow_, tensor) && std::ranges::none_of(hints, isOnOffer)) return;
  std::optional<Choice> best;
  std::pair<int, double> bestRank;
  for (const Hint& hint : hints) {
    if (hint.trust == Trust::None || !isFree(hint.reference)) continue;
    const std::optional<Choice> offer = weigh(tensor, hint);
    int support = 0;
    for (const Hint& other : hints)
      support += other.reference == hint.reference ? static_cast<int>(other.trust) : 0;
    if (!offer || (best && std::pair(support, offer->score) <= bestRank)) continue;
    best = offer;
    bestRank = {support, offer->score};
  }
  if (best) take(bestAcrossFusion(*best));
}

/// A dump lists its tensors as they were computed. So those that are left over between two with a
/// partner belong between these partners.
void Assignment::takeInOrder() {
  std::vector<int64_t> placeOf(trace_.size(), -1);
  std::vector<TensorId> open;
  for (int64_t place = 0; const TensorId id : flow_.computed()) {
    placeOf[id] = place++;
    if (isOpen(id) && (!reencodes(flow_, id) || flow_.topology().isOutput(id))) open.push_back(id);
  }
  const auto after = [&](int64_t place) {
    return std::ranges::upper_bound(open, place, {}, [&](TensorId id) { return placeOf[id]; });
  };
  std::vector<bool> isSpare(tensors_.size());
  for (const TensorPair& copy : copies_) isSpare[copy.reference] = true;
  std::vector<int32_t> leftOver;
  int64_t start = -1;
  for (int32_t i = 0; i <= std::ssize(tensors_); ++i) {
    const bool isEnd = i == std::ssize(tensors_);
    if (!isEnd && isFree(i)) {
      // The user may have removed the match of a named one.
      if (tensors_[i].value && !isSpare[i] && !request_.names.isNamed(i)) leftOver.push_back(i);
      continue;
    }
    const int64_t end = isEnd ? std::ssize(placeOf) : placeOf[partners_[i]];
    if (start < end && !leftOver.empty()) takeInGap(leftOver, {after(start), after(end)});
    leftOver.clear();
    start = end;
  }
}

void Assignment::takeInGap(std::span<const int32_t> leftOver, std::span<const TensorId> open) {
  // Only the first can be trusted anyway, and the next run will show more.
  constexpr size_t kMostGuesses = 64;
  // A log also holds counters and timings.
  constexpr int64_t kFewestPrinted = 4;
  std::map<Shape, int64_t> waiting;
  for (const int32_t index : leftOver) ++waiting[tensors_[index].value.shape()];
  for (const int32_t index : leftOver.first(std::min(leftOver.size(), kMostGuesses))) {
    const ReferenceTensor& theirs = tensors_[index];
    const int64_t behind = --waiting[theirs.value.shape()];
    if (theirs.isPrinted() && theirs.value.count() < kFewestPrinted) continue;
    std::vector<std::pair<Choice, size_t>> fitting;
    for (size_t i = 0; i < open.size() && fitting.size() < kMostGuesses + behind; ++i) {
      const int64_t count = trace_[open[i]].count();
      if (!isOpen(open[i]) ||
          (theirs.form == ReferenceTensor::Form::Array && theirs.value.count() != count))
        continue;
      if (const auto offer = weigh(open[i], {index, PairedBy::Shape, Trust::None}))
        fitting.emplace_back(*offer, i);
    }
    if (fitting.empty()) continue;
    // Those of its shape that come after it need partners too.
    fitting.resize(std::max<int64_t>(std::ssize(fitting) - behind, 1), fitting[0]);
    const bool isLast = index == leftOver.back();
    const auto& [choice, place] = *std::ranges::max_element(fitting, {}, [&](const auto& each) {
      const bool endsBoth = isLast && flow_.topology().isOutput(each.first.pair.tensor);
      return each.first.score + (endsBoth ? kTieDb : 0);
    });
    take(choice);
    open = open.subspan(place + 1);
  }
}

/// An activation that changes nothing on this record still belongs to the result that is read.
void Assignment::passOnToTail(TensorId tail, int32_t reference) {
  const TensorId head = partners_[reference];
  if (!isOpen(tail) || !flow_.producer(head) || chosen_[head]->pair.how == PairedBy::User ||
      std::ranges::count(flow_.fusableTail(head), tail) == 0)
    return;
  const auto offer = weigh(tail, {reference, chosen_[head]->pair.how, Trust::Fair});
  if (!offer || offer->likenessDb < chosen_[head]->likenessDb) return;
  release(head);
  take(*offer);
}

/// What two like operators read belongs together, whatever its values. So a layer that has lost its
/// activation is held against the reference's result after it, and not the equal one before.
void Assignment::followReaders() {
  const DataFlow& theirs = *request_.referenceFlow;
  for (const TensorId own : flow_.graph().outputs) {
    for (const TensorId other : theirs.graph().outputs) {
      if (flow_.producer(own) && theirs.producer(other) && !isFree(other)) passOnToTail(own, other);
    }
  }
  for (auto id = flow_.computed().rbegin(); id != flow_.computed().rend(); ++id) {
    const Node* own = flow_.producer(*id);
    const Node* other = counterparts_[*id] >= 0 ? theirs.producer(counterparts_[*id]) : nullptr;
    while (other && other->code != own->code && isFusedTail(flow_, *own)) {
      const TensorId before = flow_.dataInputs(*own)[0];
      if (!isOpen(before) || !flow_.producer(before)) break;
      own = flow_.producer(before);
    }
    while (other && other->code != own->code && isFusedTail(theirs, *other)) {
      const TensorId before = theirs.dataInputs(*other)[0];
      other = isFree(before) ? theirs.producer(before) : nullptr;
    }
    const auto operands = flow_.dataInputs(*own);
    const auto wanted = other ? theirs.dataInputs(*other) : std::vector<TensorId>();
    if (!other || other->code != own->code || operands.size() != wanted.size()) continue;
    for (size_t i = 0; i < operands.size(); ++i) {
      const TensorId operand = operands[i];
      if (!tensors_[wanted[i]].value || !flow_.producer(operand) || !trace_[operand] ||
          isLeftOut_[operand])
        continue;
      if (!isFree(wanted[i])) {
        passOnToTail(operand, wanted[i]);
        continue;
      }
      const std::optional<Choice>& present = chosen_[operand];
      const bool isMovable =
          present
              ? present->pair.how != PairedBy::User &&
                    std::ranges::count(theirs.fusableTail(present->pair.reference), wanted[i]) > 0
              : operands.size() == 1 && !operatorOf(*flow_.producer(operand)).has(Trait::Adapts) &&
                    theirs.producer(wanted[i]) && theirs.source(wanted[i]) == wanted[i];
      const auto offer =
          isMovable ? weigh(operand, {wanted[i], PairedBy::Structure, Trust::Fair}) : std::nullopt;
      if (!offer) continue;
      release(operand);
      take(*offer);
    }
  }
}

}  // namespace cs
