#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <stop_token>
#include <string>

// Questions about a model whose answers take long: a comparison, a check, a verification.

namespace cs {

class Session;

/// How far an inquiry has come. Any thread may watch it, and cancel it through `stop`.
struct InquiryProgress {
  /// In records; both are 0 until the first is done.
  std::atomic<int64_t> done = 0;
  std::atomic<int64_t> total = 0;
  std::stop_source stop;
};
using ProgressPtr = std::shared_ptr<InquiryProgress>;

/// The work of finding one answer, cut loose from the session that asks.
struct Inquiry {
  /// Stores the answer, or why there is none, unless the question has changed since.
  using Delivery = std::function<void(Session&)>;

  /// "Comparing".
  std::string title;
  /// If so, only the session's thread may do the work. Otherwise any may.
  bool runsPython = false;
  ProgressPtr progress;
  /// It does not throw.
  std::function<Delivery()> work;
};

/// What a session knows about one question.
template <class Result>
struct Answer {
  /// Null unless there is one for the model and the inputs as they are.
  std::shared_ptr<const Result> result{};
  /// Why the last inquiry gave none; may be empty.
  std::string failure{};
  /// Null unless an inquiry is under way.
  ProgressPtr progress{};

  bool operator==(const Answer&) const = default;
};

}  // namespace cs
