#pragma once

#include "core/compute/error_sums.h"

namespace cs {

/// How far one output is from what it should be, over any number of records.
class OutputGap {
 public:
  /// An output with more error than a third of its size never passes.
  static constexpr double kLeastDb = 10;

  /// `port` is what a signature calls it, and may be empty.
  explicit OutputGap(std::string name, std::string_view port = {})
      : name_(std::move(name)), port_(port) {}

  /// Both are numeric and have one size.
  void add(const Value& own, const Value& reference, const std::string& record);

  const std::string& name() const { return name_; }
  /// For indices and truth values, it is that of the share that differs.
  double sqnr() const { return whole_.sqnr(); }
  double worstSqnr() const { return worstSqnr_; }
  const std::string& worstRecord() const { return worstRecord_; }
  /// Of scores for classes, or of indices: how many answers there were, and how many changed.
  int64_t answers() const { return answers_; }
  int64_t changedAnswers() const { return changedAnswers_; }
  /// Empty against empty, and NaN against NaN, prove nothing.
  bool provesAnything() const { return !whole_.isEmpty(); }
  /// Whether the whole or any record is below `db`. A nearly silent one is held to a least size.
  bool isBelow(double db) const;

  /// "the output 'x' has an SQNR of 31.2 dB, and the top answer is the same".
  std::string text() const;

 private:
  std::string name_;
  std::string port_;
  ErrorSums whole_;
  int64_t records_ = 0;
  double worstSqnr_ = kExactDb;
  std::string worstRecord_;
  /// The records that no other outdoes both in noise and in SQNR.
  std::vector<ErrorSums> noisiest_;
  int64_t answers_ = 0;
  int64_t changedAnswers_ = 0;
  bool holdsIndices_ = false;
};

/// The one with the lowest SQNR, of those that prove anything. Null if none does.
const OutputGap* widestGap(const std::vector<OutputGap>& gaps);

}  // namespace cs
