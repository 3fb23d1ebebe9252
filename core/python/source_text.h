#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

// What an editor must know about Python source, without starting Python.

namespace cs {

struct SourceToken {
  enum class Kind : uint8_t { Keyword, String, Comment, Number, Decorator };

  Kind kind;
  int start;
  int length;
};

struct ScannedLine {
  std::vector<SourceToken> tokens{};
  /// The quote of a triple-quoted string that goes on in the next line, or 0.
  char16_t openQuote = 0;
  /// Brackets opened, less those closed.
  int brackets = 0;
  /// The last character outside comments that is no space, or 0.
  char16_t last = 0;
};

/// `openQuote` is that of the line before.
ScannedLine scanLine(std::u16string_view line, char16_t openQuote = 0);

/// Whether Enter should run this in a console: nothing is left open, and a block has been ended
/// with an empty line.
bool isCompleteInput(std::u16string_view source);

}  // namespace cs
