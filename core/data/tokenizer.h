#pragma once

#include <optional>

#include "core/base/bytes.h"
#include "core/ir/shape.h"

namespace sentencepiece {
class SentencePieceProcessor;
}

namespace cs {

/// A SentencePiece model. Any thread may use it.
class Tokenizer {
 public:
  /// Throws if it is none.
  explicit Tokenizer(const Bytes& model);

  Ints encode(std::string_view text) const;
  /// Tokens that it does not know are left out.
  std::string decode(std::span<const int64_t> tokens) const;
  /// With a space where it marks one. Nothing for a token that it does not know.
  std::optional<std::string> pieceOf(int64_t token) const;
  /// The one token of that spelling, or else its encoding.
  Ints spelled(std::string_view text) const;

  /// -1 if it has none.
  int64_t start() const;
  int64_t end() const;

 private:
  std::shared_ptr<sentencepiece::SentencePieceProcessor> processor_;
};

}  // namespace cs
