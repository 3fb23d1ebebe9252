#include "core/diagnose/evaluate/score.h"

#include <algorithm>

#include "core/base/error.h"

namespace cs {
namespace {

/// Nothing found where there was nothing is all right.
double shareOf(int64_t part, int64_t whole) {
  return whole == 0 ? 1 : static_cast<double>(part) / static_cast<double>(whole);
}

struct Totals {
  explicit Totals(const Score& score) {
    for (const auto& [pair, count] : score.confusion) {
      const auto [truth, answer] = pair;
      if (truth != Score::kNothing) wanted += count;
      if (answer != Score::kNothing) given += count;
      if (truth == answer && truth != Score::kNothing) right += count;
      all += count;
    }
  }

  int64_t wanted = 0;
  int64_t given = 0;
  int64_t right = 0;
  int64_t all = 0;
};

/// Each box, from the best down, takes the free true box of its class that it overlaps most.
void matchBoxes(const std::vector<Box>& boxes, std::vector<Box> truths, Score& score) {
  constexpr double kLeastOverlap = 0.5;
  for (const Box& box : boxes) {
    const auto overlapWith = [&](const Box& truth) {
      return truth.kind == box.kind ? overlapOf(box, truth) : 0;
    };
    const auto best = std::ranges::max_element(truths, {}, overlapWith);
    const bool isMatch = best != truths.end() && overlapWith(*best) >= kLeastOverlap;
    ++score.confusion[{isMatch ? box.kind : Score::kNothing, box.kind}];
    if (!isMatch) continue;
    score.overlap += overlapWith(*best);
    truths.erase(best);
  }
  for (const Box& missed : truths) ++score.confusion[{missed.kind, Score::kNothing}];
}

void matchPixels(const Value& mask, const Value& truth, Score& score) {
  require(mask && truth && mask.count() == truth.count(), "the two masks differ in size");
  const std::span<const int32_t> own = mask.as<int32_t>();
  const std::span<const int32_t> wanted = truth.as<int32_t>();
  for (size_t start = 0, at = 1; at <= own.size(); ++at) {
    if (at < own.size() && own[at] == own[start] && wanted[at] == wanted[start]) continue;
    // A negative class marks the pixels that are not to be judged.
    if (wanted[start] >= 0)
      score.confusion[{wanted[start], own[start]}] += static_cast<int64_t>(at - start);
    start = at;
  }
}

}  // namespace

Score& Score::operator+=(const Score& other) {
  form = other.form;
  records += other.records;
  withinTop += other.withinTop;
  for (const auto& [pair, count] : other.confusion) confusion[pair] += count;
  overlap += other.overlap;
  errors += other.errors;
  return *this;
}

bool Score::hasClasses() const {
  return form == ResultForm::Classes || form == ResultForm::Boxes || form == ResultForm::Mask;
}

double Score::accuracy() const {
  const Totals totals(*this);
  return form == ResultForm::Boxes ? shareOf(2 * totals.right, totals.wanted + totals.given)
                                   : shareOf(totals.right, totals.all);
}

double Score::precision() const {
  const Totals totals(*this);
  return shareOf(totals.right, totals.given);
}

double Score::recall() const {
  const Totals totals(*this);
  return shareOf(totals.right, totals.wanted);
}

double Score::meanOverlap() const {
  if (form == ResultForm::Boxes)
    return overlap / static_cast<double>(std::max<int64_t>(Totals(*this).right, 1));
  std::map<int64_t, std::pair<int64_t, int64_t>> sharedAndCovered;
  for (const auto& [pair, count] : confusion) {
    sharedAndCovered[pair.first].second += count;
    (pair.first == pair.second ? sharedAndCovered[pair.first].first
                               : sharedAndCovered[pair.second].second) += count;
  }
  double sum = 0;
  for (const auto& [index, areas] : sharedAndCovered) sum += shareOf(areas.first, areas.second);
  return sum / static_cast<double>(std::max<size_t>(sharedAndCovered.size(), 1));
}

std::vector<Score::OfClass> Score::classes() const {
  std::vector<OfClass> all;
  for (const auto& [pair, count] : confusion) {
    const auto [truth, answer] = pair;
    if (truth == kNothing) continue;
    if (all.empty() || all.back().index != truth) all.push_back({truth});
    OfClass& own = all.back();
    own.count += count;
    if (answer == truth) own.right = count;
    if (answer != truth && count > own.mistakes)
      std::tie(own.mistakenFor, own.mistakes) = std::pair(answer, count);
  }
  std::ranges::stable_sort(all, {}, &OfClass::share);
  return all;
}

Score scoreOf(ResultForm form, const Prediction& prediction, const Prediction& truth) {
  Score score{.form = form, .records = 1};
  if (form == ResultForm::Classes) {
    const auto bestOf = [](const Prediction& each) {
      return each.classes.empty() ? Score::kNothing : each.classes[0].index;
    };
    score.confusion[{bestOf(truth), bestOf(prediction)}] = 1;
    score.withinTop = std::ranges::count(prediction.classes, bestOf(truth), &ClassScore::index);
  } else if (form == ResultForm::Boxes) {
    matchBoxes(prediction.boxes, truth.boxes, score);
  } else if (form == ResultForm::Mask) {
    matchPixels(prediction.mask, truth.mask, score);
  } else {
    require(prediction.values.count() == truth.values.count(), "the two outputs differ in size");
    if (truth.values.count() > 0)
      score.errors = errorsByChannel(prediction.values,
                                     truth.values.reshaped(prediction.values.shape()), {})[0];
  }
  return score;
}

}  // namespace cs
