#pragma once

#include <chrono>
#include <functional>
#include <mutex>
#include <string>
#include <thread>

namespace cs {

/// Tells on stderr what a command is doing, once that has taken half a second. It prints nothing
/// unless stderr is a terminal.
class Progress {
 public:
  enum class Style : uint8_t {
    /// One line, which is redrawn and then erased. Nothing else may print until `finish`.
    InPlace,
    /// A new line every few seconds, from `advance` alone, for when a script may print or prompt.
    Lines,
  };

  /// `activity` is a word or two: "Comparing".
  explicit Progress(std::string activity, Style style = Style::InPlace);
  ~Progress() { finish(); }

  /// Goes on to another activity, with no count yet.
  void begin(std::string activity);
  void advance(int64_t done, int64_t total);
  /// `advance`, for the `progress` of a request.
  std::function<void(int64_t, int64_t)> reporter() {
    return [this](int64_t done, int64_t total) { advance(done, total); };
  }
  void finish();

 private:
  using Clock = std::chrono::steady_clock;

  std::string line() const;
  void redrawUntil(const std::stop_token& stop);

  std::mutex mutex_;
  std::string activity_;
  int64_t done_ = 0;
  int64_t total_ = 0;
  Clock::time_point start_ = Clock::now();
  Clock::time_point nextLine_ = Clock::time_point::max();
  std::jthread drawer_;
};

}  // namespace cs
