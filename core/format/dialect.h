#pragma once

#include <optional>

#include "core/ir/model.h"

// What Circle and TFLite spell differently, and what only one of them can say.

namespace cs {

std::string_view fileIdentifier(Format format);
/// By the identifier in a file that starts with `head`.
std::optional<Format> formatOfContent(std::string_view head);

/// Whether the extension is that of a language model's bundle, whose models are TFLite's.
bool isBundlePath(const std::string& path);
/// The format that the extension picks. Throws for any other.
Format formatOfPath(const std::string& path);

DType decodeDType(Format format, int8_t code);
int8_t encodeDType(Format format, DType dtype);

/// One line for each thing in the model that a file of this format cannot hold.
std::vector<std::string> inexpressibleIn(Format format, const Model& model);

}  // namespace cs
