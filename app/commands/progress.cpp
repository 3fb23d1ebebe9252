#include "app/commands/progress.h"

#include <fmt/core.h>
#include <unistd.h>

#include <condition_variable>

namespace cs {
namespace {

constexpr std::chrono::milliseconds kQuietStart(500);
constexpr std::chrono::milliseconds kBetweenRedraws(200);
constexpr std::chrono::seconds kBetweenLines(3);

/// A terminal that has gone away is no reason to fail.
void put(const std::string& text) { std::fputs(text.c_str(), stderr); }

}  // namespace

Progress::Progress(std::string activity, Style style) : activity_(std::move(activity)) {
  if (isatty(STDERR_FILENO) == 0) return;
  if (style == Style::Lines) {
    nextLine_ = start_ + kQuietStart;
  } else {
    drawer_ = std::jthread([this](const std::stop_token& stop) { redrawUntil(stop); });
  }
}

void Progress::begin(std::string activity) {
  const std::lock_guard lock(mutex_);
  activity_ = std::move(activity);
  done_ = total_ = 0;
}

void Progress::advance(int64_t done, int64_t total) {
  const std::lock_guard lock(mutex_);
  done_ = done;
  total_ = total;
  if (done == total || Clock::now() < nextLine_) return;
  put(line() + "\n");
  nextLine_ = Clock::now() + kBetweenLines;
}

void Progress::finish() { drawer_ = {}; }

std::string Progress::line() const {
  const auto seconds = (Clock::now() - start_) / std::chrono::seconds(1);
  if (total_ < 2) return fmt::format("{}, {} s", activity_, seconds);
  return fmt::format("{}: {} of {} ({}%), {} s", activity_, done_, total_, 100 * done_ / total_,
                     seconds);
}

void Progress::redrawUntil(const std::stop_token& stop) {
  std::condition_variable_any timer;
  std::unique_lock lock(mutex_);
  size_t width = 0;
  for (auto pause = kQuietStart;
       !timer.wait_for(lock, stop, pause, [&] { return stop.stop_requested(); });
       pause = kBetweenRedraws) {
    const std::string text = line();
    width = std::max(width, text.size());
    put(fmt::format("\r{:{}}", text, width));
  }
  if (width > 0) put(fmt::format("\r{:{}}\r", "", width));
}

}  // namespace cs
