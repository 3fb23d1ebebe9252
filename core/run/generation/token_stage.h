#pragma once

#include <optional>

#include "core/inputs/entry_point.h"
#include "core/inputs/input_request.h"

namespace cs {

/// What one input gets at each turn of a generation.
struct Feed {
  enum class Kind : uint8_t { Tokens, Embeddings, Positions, Mask, Carried, Zeros };

  Kind kind;
  /// The signature's name for the input, or else the tensor's.
  std::string name;
  TensorType type;

  // Of one that is carried over from the turn before, such as a cache.
  size_t output = 0;
  /// The axis that runs along the tokens, if that can be told.
  std::optional<int64_t> tokenAxis{};
  /// The output is longer or shorter on that axis, and the newest entries are kept.
  bool slides = false;
};

/// A signature of a language model, with its ports paired.
struct TokenStage {
  std::string signature;
  EntryPoint entry;
  /// The tokens that it takes at once.
  int64_t width = 1;
  /// In the graph's order.
  std::vector<Feed> feeds{};
  /// Among the outputs. A prefill needs none.
  std::optional<size_t> logits{};

  /// The first of its kind; may be null.
  const Feed* find(Feed::Kind kind) const;
  const Feed* findCarried(const std::string& name) const;
};

/// By the conventions of docs/language-models.md, and the request's wires. Throws, naming the port,
/// if one is left over or does not fit.
TokenStage pairPorts(const Model& model, const std::string& signature,
                     const GenerationRequest& request);

}  // namespace cs
