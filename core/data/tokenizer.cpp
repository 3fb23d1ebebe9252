#include "core/data/tokenizer.h"

#include <sentencepiece_processor.h>

#include "core/base/error.h"

namespace cs {

Tokenizer::Tokenizer(const Bytes& model)
    : processor_(std::make_shared<sentencepiece::SentencePieceProcessor>()) {
  require(processor_->LoadFromSerializedProto(model.text()).ok(),
          "it is not a SentencePiece model");
}

Ints Tokenizer::encode(std::string_view text) const {
  std::vector<int> tokens;
  require(processor_->Encode(text, &tokens).ok(), "the text cannot be cut into tokens");
  return {tokens.begin(), tokens.end()};
}

std::string Tokenizer::decode(std::span<const int64_t> tokens) const {
  std::vector<int> known;
  for (const int64_t token : tokens) {
    if (pieceOf(token)) known.push_back(static_cast<int>(token));
  }
  return processor_->DecodeIds(known);
}

std::optional<std::string> Tokenizer::pieceOf(int64_t token) const {
  constexpr std::string_view kSpace = "▁";
  if (token < 0 || token >= processor_->GetPieceSize()) return std::nullopt;
  std::string piece = processor_->IdToPiece(static_cast<int>(token));
  for (size_t at = 0; (at = piece.find(kSpace, at)) != std::string::npos;)
    piece.replace(at, kSpace.size(), 1, ' ');
  return piece;
}

Ints Tokenizer::spelled(std::string_view text) const {
  const int token = processor_->PieceToId(text);
  return processor_->IsUnknown(token) ? encode(text) : Ints{token};
}

int64_t Tokenizer::start() const { return processor_->bos_id(); }
int64_t Tokenizer::end() const { return processor_->eos_id(); }

}  // namespace cs
