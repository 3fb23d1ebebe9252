#include "core/python/source_text.h"

#include <algorithm>

namespace cs {
namespace {

using Text = std::u16string_view;
using Kind = SourceToken::Kind;

constexpr Text kKeywords[] = {u"False",  u"None",     u"True",  u"and",    u"as",       u"assert",
                              u"async",  u"await",    u"break", u"class",  u"continue", u"def",
                              u"del",    u"elif",     u"else",  u"except", u"finally",  u"for",
                              u"from",   u"global",   u"if",    u"import", u"in",       u"is",
                              u"lambda", u"nonlocal", u"not",   u"or",     u"pass",     u"raise",
                              u"return", u"try",      u"while", u"with",   u"yield"};

constexpr Text kSpaces = u" \t\r";

bool isIn(Text set, char16_t c) { return set.find(c) != Text::npos; }
bool isDigit(char16_t c) { return c >= '0' && c <= '9'; }
bool isLetter(char16_t c) {
  return c == '_' || c > 127 || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

size_t endOfWord(Text line, size_t at, bool allowsDots) {
  while (at < line.size() &&
         (isLetter(line[at]) || isDigit(line[at]) || (allowsDots && line[at] == '.')))
    ++at;
  return at;
}

bool hasTripleQuote(Text line, size_t at, char16_t quote) {
  return std::ranges::count(line.substr(at, 3), quote) == 3;
}

/// From inside a string to just after it. `openQuote` is set if it has triple quotes, and is
/// cleared if they close.
size_t endOfString(Text line, size_t at, char16_t quote, char16_t& openQuote) {
  for (; at < line.size(); ++at) {
    if (line[at] == '\\') {
      ++at;
    } else if (openQuote == 0 && line[at] == quote) {
      return at + 1;
    } else if (openQuote != 0 && hasTripleQuote(line, at, quote)) {
      openQuote = 0;
      return at + 3;
    }
  }
  return line.size();
}

}  // namespace

ScannedLine scanLine(Text line, char16_t openQuote) {
  ScannedLine scanned{.openQuote = openQuote};
  size_t at = 0;
  const auto take = [&](Kind kind, size_t end) {
    scanned.tokens.push_back({kind, static_cast<int>(at), static_cast<int>(end - at)});
    at = end;
  };
  if (openQuote != 0) take(Kind::String, endOfString(line, 0, openQuote, scanned.openQuote));
  while ((at = line.find_first_not_of(kSpaces, at)) < line.size()) {
    const char16_t c = line[at];
    if (c == '#') {
      take(Kind::Comment, line.size());
      break;
    }
    if (c == '"' || c == '\'') {
      const bool isTriple = hasTripleQuote(line, at, c);
      if (isTriple) scanned.openQuote = c;
      take(Kind::String, endOfString(line, at + (isTriple ? 3 : 1), c, scanned.openQuote));
    } else if (isDigit(c)) {
      take(Kind::Number, endOfWord(line, at, true));
    } else if (c == '@' && scanned.last == 0) {
      take(Kind::Decorator, endOfWord(line, at + 1, true));
    } else if (isLetter(c)) {
      const size_t end = endOfWord(line, at, false);
      if (std::ranges::binary_search(kKeywords, line.substr(at, end - at)))
        take(Kind::Keyword, end);
      at = end;
    } else {
      scanned.brackets += isIn(u"([{", c) ? 1 : isIn(u")]}", c) ? -1 : 0;
      ++at;
    }
    scanned.last = line[at - 1];
  }
  return scanned;
}

bool isCompleteInput(Text source) {
  ScannedLine scanned;
  int brackets = 0;
  bool isInBlock = false;
  Text line;
  for (size_t start = 0; start <= source.size(); start += line.size() + 1) {
    line = source.substr(start, source.find('\n', start) - start);
    const bool startsStatement = brackets <= 0 && scanned.openQuote == 0 && scanned.last != '\\';
    scanned = scanLine(line, scanned.openQuote);
    brackets += scanned.brackets;
    if (startsStatement && scanned.last != 0) isInBlock = isIn(u" \t@", line[0]);
    if (brackets <= 0 && scanned.last == ':') isInBlock = true;
  }
  if (brackets > 0 || scanned.openQuote != 0 || scanned.last == '\\') return false;
  return !isInBlock || line.find_first_not_of(kSpaces) == Text::npos;
}

}  // namespace cs
