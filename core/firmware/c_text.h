#pragma once

#include <map>
#include <string>
#include <string_view>

// Pieces of C source text.

namespace cs {

/// A string literal of plain ASCII. Whatever the text, it is as safe in a // comment as in code.
std::string cLiteral(std::string_view text);

/// The indented lines between the braces of an array of bytes, which has at least one.
std::string cBytes(std::string_view bytes);

/// Letters, digits and single underscores, starting with a letter.
std::string cIdentifier(std::string_view text);

using Fillings = std::map<std::string_view, std::string>;

/// Replaces each @KEY@ of the template. What is filled in is not searched again.
std::string fillIn(std::string_view codeTemplate, const Fillings& fillings);

}  // namespace cs
