#pragma once

#include <optional>

#include "core/run/trial_setup.h"
#include "core/workspace/inquiry.h"

// How a session starts an inquiry, and how only the answer that it still awaits reaches it.

namespace cs {

/// Cancels the inquiry, if there is one, whose delivery then finds that it is no longer awaited.
void withdraw(ProgressPtr& progress);
/// Withdraws it, and awaits another.
void renew(ProgressPtr& progress);

template <class Result>
void forget(Answer<Result>& answer) {
  withdraw(answer.progress);
  answer = {};
}

/// The setup, reporting to `progress` and stopped by it.
TrialSetup watched(TrialSetup setup, const ProgressPtr& progress);

/// Where in a session the end of an inquiry is noted. Only the session's thread uses it.
struct Mailbox {
  /// Holds the inquiry's progress for as long as its answer is awaited.
  ProgressPtr* awaited;
  /// With no message if it was cancelled.
  std::function<void(const std::optional<std::string>& message)> fail;
};

/// `work` returns how to store its answer, which happens on the session's thread.
Inquiry makeInquiry(std::string title, bool runsPython, const Mailbox& box,
                    std::function<std::function<void()>()> work);

}  // namespace cs
