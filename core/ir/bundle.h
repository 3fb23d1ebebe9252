#pragma once

#include <vector>

#include "core/base/byte_source.h"

namespace cs {

/// A file that holds a language model with all that it needs. Its sections stay on disk.
struct Bundle {
  enum class Kind : uint8_t { LiteRtLm, Task };

  struct Section {
    enum class Content : uint8_t { Model, SentencePiece, Settings, Other };

    /// Unique. What follows the "#" in a path.
    std::string name;
    Content content;
    /// "a Hugging Face tokenizer".
    std::string description;
    ByteSource bytes;
  };

  Kind kind;
  ByteSource file;
  std::vector<Section> sections{};

  std::string extension() const { return kind == Kind::Task ? ".task" : ".litertlm"; }
  /// The first of its kind; may be null.
  const Section* find(Section::Content content) const {
    for (const Section& section : sections) {
      if (section.content == content) return &section;
    }
    return nullptr;
  }
};

}  // namespace cs
