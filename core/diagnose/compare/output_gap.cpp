#include "core/diagnose/compare/output_gap.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/diagnose/match/data_flow.h"
#include "core/ir/convert.h"

namespace cs {
namespace {

ErrorSums mismatchesOf(const Value& own, const Value& reference) {
  ErrorSums sums;
  for (int64_t i = 0; i < own.count(); ++i) sums.add(numberAt(own, i) == numberAt(reference, i), 1);
  return sums;
}

/// The length of the rows, if the shape is that of a batch of scores; else 0.
int64_t classesOf(const Shape& shape) {
  if (shape.empty() || shape.back() < 2) return 0;
  const int64_t batch = shape.size() > 1 ? shape[0] : 1;
  return batch * shape.back() == elementCount(shape) ? shape.back() : 0;
}

/// With a tie on either side, the other's choice may be this one's too.
bool hasOtherTop(std::span<const float> own, std::span<const float> reference) {
  const auto ours = std::ranges::max_element(own) - own.begin();
  const auto theirs = std::ranges::max_element(reference) - reference.begin();
  return own[theirs] < own[ours] && reference[ours] < reference[theirs];
}

}  // namespace

void OutputGap::add(const Value& own, const Value& reference, const std::string& record) {
  if (own.count() == 0) return;
  holdsIndices_ = !holdsReals(own.type());
  const ErrorSums sums =
      holdsIndices_ ? mismatchesOf(own, reference) : errorsByChannel(own, reference, {})[0];
  if (sums.isEmpty()) return;
  whole_ += sums;
  if (++records_ == 1 || sums.sqnr() < worstSqnr_) {
    worstSqnr_ = sums.sqnr();
    worstRecord_ = record;
  }
  const auto outdoes = [](const ErrorSums& a, const ErrorSums& b) {
    return a.noise >= b.noise && a.sqnr() <= b.sqnr();
  };
  if (std::ranges::none_of(noisiest_, [&](const auto& each) { return outdoes(each, sums); })) {
    std::erase_if(noisiest_, [&](const ErrorSums& each) { return outdoes(sums, each); });
    noisiest_.push_back(sums);
  }

  if (holdsIndices_) {
    answers_ += sums.count;
    changedAnswers_ += std::llround(sums.noise);
  } else if (const int64_t classes = classesOf(own.shape())) {
    const Value ours = dequantize(own);
    const Value theirs = dequantize(reference);
    for (int64_t at = 0; at < own.count(); at += classes, ++answers_) {
      changedAnswers_ += hasOtherTop(ours.as<float>().subspan(at, classes),
                                     theirs.as<float>().subspan(at, classes));
    }
  }
}

bool OutputGap::isBelow(double db) const {
  if (sqnr() < db) return true;
  // One index is right or wrong, so only their share says anything.
  if (holdsIndices_) return false;
  // A record that is smaller than the error allowed in the mean one is silence.
  const double silence =
      whole_.signal / static_cast<double>(records_) / std::pow(10, kLeastDb / 10);
  return std::ranges::any_of(noisiest_, [&](ErrorSums record) {
    record.signal = std::max(record.signal, silence);
    return record.sqnr() < db;
  });
}

std::string OutputGap::text() const {
  const std::string subject =
      fmt::format("the output '{}'", printable(port_.empty() ? name_ : port_));
  if (sqnr() >= kExactDb) return subject + " is exact";
  if (whole_.nonFinite > 0) return subject + " has NaN or infinity on one side only";
  if (holdsIndices_)
    return fmt::format("{} differs in {} of {}", subject, changedAnswers_,
                       plural(answers_, "answer"));
  std::string text = fmt::format("{} has an SQNR of {:.1f} dB", subject, sqnr());
  if (records_ > 1)
    text += fmt::format(" ({:.1f} dB at worst, in {})", worstSqnr_, printable(worstRecord_));
  if (answers_ == 0) return text;
  if (changedAnswers_ == 0) return text + ", and the top answer is the same";
  return answers_ == 1
             ? text + ", and the top answer has changed"
             : fmt::format("{}, and {} of {} top answers changed", text, changedAnswers_, answers_);
}

const OutputGap* widestGap(const std::vector<OutputGap>& gaps) {
  const OutputGap* widest = nullptr;
  for (const OutputGap& gap : gaps) {
    if (gap.provesAnything() && (!widest || gap.sqnr() < widest->sqnr())) widest = &gap;
  }
  return widest;
}

}  // namespace cs
