#pragma once

#include <QStringList>
#include <algorithm>
#include <string>

#include "core/base/text.h"

namespace cs {

inline QString toQt(std::string_view text) {
  return QString::fromUtf8(text.data(), static_cast<qsizetype>(text.size()));
}

/// For tooltips and labels that would otherwise take a model's text for markup.
inline QString toHtml(std::string_view text) { return toQt(text).toHtmlEscaped(); }

/// A message of the core, which starts in lower case to follow a prefix, on its own.
inline QString toSentence(std::string_view text) {
  QString sentence = toQt(text);
  const QString first = sentence.section(' ', 0, 0);
  const bool isWord = std::ranges::all_of(first, [](QChar c) { return c.isLower(); });
  if (isWord && !sentence.isEmpty()) sentence[0] = sentence[0].toUpper();
  return sentence;
}

/// Each on a line of its own.
inline QString toSentences(const std::vector<std::string>& messages) {
  QStringList lines;
  for (const std::string& message : messages) lines << toSentence(printable(message));
  return lines.join('\n');
}

}  // namespace cs
