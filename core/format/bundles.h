#pragma once

#include <optional>

#include "core/base/function_ref.h"
#include "core/ir/bundle.h"
#include "core/ir/model.h"

// .litertlm files, and the .task files of language models.

namespace cs {

/// Nothing for any other file. Throws if it is damaged.
std::optional<Bundle> readBundle(const ByteSource& source);

/// The model of that name, or for an empty one the one that generates. Throws, with what the bundle
/// holds, if there is none.
size_t findModelSection(const Bundle& bundle, const std::string& name);

using ByteSink = FunctionRef<void(std::string_view)>;
/// Replaces the file atomically with a bundle that has other bytes in one section.
void writeBundle(const Bundle& bundle, size_t replaced, FunctionRef<void(ByteSink)> write,
                 const std::string& path);

/// The tokens that a bundle's settings name, each by its ids or else by its text.
struct SpecialTokens {
  struct Token {
    Ints ids{};
    std::string text{};
  };
  std::optional<Token> start{};
  std::vector<Token> stops{};
};
SpecialTokens specialTokensOf(const Bundle& bundle);

}  // namespace cs
