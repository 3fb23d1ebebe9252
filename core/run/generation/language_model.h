#pragma once

#include <map>

#include "core/data/tokenizer.h"
#include "core/ir/value.h"
#include "core/run/generation/token_stage.h"

namespace cs {

/// The signature that takes one token after the other: `chosen`, unless that is empty or a prefill.
std::string decodeSignatureOf(const Model& model, const std::string& chosen = {});
/// Whether some input is named as those that take tokens are, and an output goes back to another.
bool looksLikeLanguageModel(const Model& model);

/// A model with all that it takes to generate. It is immutable, and any thread may use it.
class LanguageModel {
 public:
  /// Of the request it takes how the model is fed, and not what with.
  LanguageModel(ModelPtr model, const std::string& signature, const GenerationRequest& request);

  const ModelPtr& model() const { return model_; }
  const TokenStage& decode() const { return decode_; }
  /// The narrowest first.
  const std::vector<TokenStage>& prefills() const { return prefills_; }
  /// Whether it has no cache, and so takes all the tokens again at each turn.
  bool rereads() const { return decode_.width > 1; }
  /// Whether the newest token is always the last of its caches.
  bool slides() const;
  /// The most tokens that it can take in.
  int64_t capacity() const { return capacity_; }
  int64_t vocabulary() const { return vocabulary_; }

  bool hasTokenizer() const { return tokenizer_.has_value(); }
  /// The request's tokens, or its text after the token that starts one. Throws if there are none,
  /// or if one is outside the vocabulary.
  Ints promptOf(const GenerationRequest& request) const;
  bool isStop(int64_t token) const;
  /// Empty without a tokenizer.
  std::string textOf(std::span<const int64_t> tokens) const;
  /// Its piece of text, or else its number.
  std::string pieceOf(int64_t token) const;
  /// "' cat' (17)", or "17".
  std::string describe(int64_t token) const;

  /// By a model of its bundle.
  Value embed(const Feed& feed, std::span<const int64_t> tokens) const;

 private:
  class Embedder;

  void findLimits();
  void findPrefills(const GenerationRequest& request);
  void readTokenizer(const std::string& path);

  ModelPtr model_;
  TokenStage decode_;
  std::vector<TokenStage> prefills_;
  int64_t capacity_ = 0;
  int64_t vocabulary_ = 0;
  std::optional<Tokenizer> tokenizer_;
  Ints start_;
  Ints stops_;
  /// By input.
  std::map<std::string, std::shared_ptr<Embedder>> embedders_;
};

using LanguageModelPtr = std::shared_ptr<const LanguageModel>;

}  // namespace cs
