#include "core/quantize/folds.h"

#include <algorithm>
#include <cmath>

namespace cs {
namespace {

constexpr int64_t kQuarters = 4;
/// A quarter of fewer records cannot tell a repair from luck.
constexpr int64_t kFewestForOneFold = 64;
/// The search takes no more than these, whatever the set's size.
constexpr int64_t kMostFitted = 256;
constexpr int64_t kMostHeldOut = 512;

/// The same samples, with some of the first one's records.
Samples withRecords(Samples samples, const Ints& indices) {
  samples[0].records = subsetOf(samples[0].records, indices);
  return samples;
}

Ints spreadOver(const Ints& indices, int64_t most) {
  Ints some = evenlySpread(most, std::ssize(indices));
  for (int64_t& place : some) place = indices[place];
  return some;
}

/// Of a sequence the end is held out, and else one in each four, at a place that moves so that
/// classes which take turns are all among them.
std::pair<Ints, Ints> fittedAndHeldOut(const Records& records, int64_t fold) {
  Ints fitted;
  Ints heldOut;
  for (int64_t i = 0; i < records.size(); ++i) {
    const bool isHeldOut = records.isSequence()
                               ? kQuarters * i >= (kQuarters - 1) * records.size()
                               : i % kQuarters == (3 + fold + i / kQuarters) % kQuarters;
    (isHeldOut ? heldOut : fitted).push_back(i);
  }
  if (records.isSequence()) return {fitted, heldOut};
  return {spreadOver(fitted, kMostFitted), spreadOver(heldOut, kMostHeldOut)};
}

/// Noises are averaged in decibels.
void addShare(Standing& total, const Standing& one, double share) {
  total.noises.resize(std::max(total.noises.size(), one.noises.size()), 1);
  for (size_t part = 0; part < one.noises.size(); ++part)
    total.noises[part] *= std::pow(one.noises[part], share);
  if (one.accuracy) total.accuracy = total.accuracy.value_or(0) + share * *one.accuracy;
  if (one.agreement) total.agreement = total.agreement.value_or(0) + share * *one.agreement;
}

}  // namespace

Ints evenlySpread(int64_t most, int64_t available) {
  Ints indices(std::min(most, available));
  for (int64_t i = 0; i < std::ssize(indices); ++i)
    indices[i] = i * available / std::ssize(indices);
  return indices;
}

Folds::Folds(const ModelPtr& source, const Samples& samples, bool measuresAgreement) {
  const Records& records = *samples[0].records;
  const bool rotates = records.size() < kFewestForOneFold && !records.isSequence();
  for (int64_t fold = 0; fold < (rotates ? kQuarters : 1); ++fold) {
    const auto [fitted, heldOut] = fittedAndHeldOut(records, fold);
    folds_.push_back({Workshop(source, withRecords(samples, fitted)),
                      Judge(source, withRecords(samples, heldOut)[0], measuresAgreement)});
    heldOut_ += std::ssize(heldOut);
  }
  for (const Fold& fold : folds_)
    addShare(ofFloat_, {.accuracy = fold.judge.floatAccuracy()},
             static_cast<double>(fold.judge.records()) / static_cast<double>(heldOut_));
}

std::pair<Workshop::Product, Standing> Folds::tryOut(const Recipe& recipe) {
  std::pair<Workshop::Product, Standing> outcome;
  for (auto fold = folds_.rbegin(); fold != folds_.rend(); ++fold) {
    outcome.first = fold->workshop.make(recipe);
    addShare(outcome.second, fold->judge.standingOf(outcome.first.result),
             static_cast<double>(fold->judge.records()) / static_cast<double>(heldOut_));
  }
  return outcome;
}

void Folds::keepOnly(const Recipe& recipe) {
  for (Fold& fold : folds_) fold.workshop.keepOnly(recipe);
}

bool Folds::isBetter(const Standing& one, const Standing& other, double leastGainDb) const {
  if (one.accuracy && other.accuracy) {
    // Only the records on which either departs from the float model can tell them apart.
    const auto all = static_cast<double>(heldOut_);
    const double disputed = (2 - one.agreement.value_or(0) - other.agreement.value_or(0)) * all;
    const double gained = (*one.accuracy - *other.accuracy) * all;
    if (std::abs(gained) > std::max(1.5, std::sqrt(std::max(disputed, 0.0)))) return gained > 0;
  }
  return one.db() >= other.db() + leastGainDb;
}

std::optional<double> Folds::dropOf(const Standing& standing) const {
  if (standing.accuracy && ofFloat_.accuracy) return *ofFloat_.accuracy - *standing.accuracy;
  return standing.agreement ? std::optional(1 - *standing.agreement) : std::nullopt;
}

}  // namespace cs
