#pragma once

#include <array>
#include <mutex>
#include <string>
#include <vector>

namespace cs {

/// What scripts have printed since the GUI last looked. A flood is cut short. It is thread-safe.
class PrintedBatch {
 public:
  struct Piece {
    std::string text;
    bool isError;
  };

  /// Returns whether this starts a batch, which somebody must then take.
  bool add(std::string_view text, bool isError);
  std::vector<Piece> take();

 private:
  std::mutex mutex_;
  std::vector<Piece> pieces_;
  /// Of output and of errors, so that a traceback gets through a flood.
  std::array<size_t, 2> bytes_{};
};

}  // namespace cs
