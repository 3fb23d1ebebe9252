#include "core/data/log_runs.h"

#include <algorithm>

#include "core/base/text.h"

namespace cs {
namespace {

/// A line may have lost a number, so lengths count only where there is no label.
bool isRepeatOf(const LoggedTensor& a, const LoggedTensor& b) {
  return a.label == b.label && (!a.label.empty() || a.numbers.size() == b.numbers.size());
}

}  // namespace

std::vector<LoggedRun> splitIntoRuns(LoggedRun log) {
  // Counters and timings come and go, but a label that recurs with a single number is a score.
  const bool hasLists =
      std::ranges::any_of(log, [](const LoggedTensor& each) { return each.numbers.size() > 1; });
  LoggedRun lists = log;
  std::erase_if(lists, [&](const LoggedTensor& each) {
    if (each.numbers.size() > 1) return false;
    return hasLists ? lowerCase(each.label).find("out") == std::string::npos : each.label.empty();
  });
  if (lists.empty()) return {std::move(log)};

  const auto second = std::find_if(lists.begin() + 1, lists.end(), [&](const LoggedTensor& each) {
    return isRepeatOf(each, lists[0]);
  });
  const size_t period = second - lists.begin();
  // Equally long lines without a label are as likely the layers of one inference.
  const bool isUnlabelled =
      std::all_of(lists.begin(), second, [](const auto& each) { return each.label.empty(); });
  if (second == lists.end() || (isUnlabelled && 2 * period > lists.size()) ||
      (isUnlabelled && period == 1))
    return {std::move(log)};
  std::vector<LoggedRun> runs;
  for (size_t i = 0; i < lists.size(); ++i) {
    const bool hasOneLength = period > 1 || lists[i].numbers.size() == lists[0].numbers.size();
    if (!isRepeatOf(lists[i], lists[i % period]) || !hasOneLength) return {std::move(log)};
    if (i % period == 0) runs.emplace_back();
    runs.back().push_back(lists[i]);
  }
  return runs;
}

}  // namespace cs
