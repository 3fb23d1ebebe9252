#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace cs {

/// `text` with control characters spelled as \xNN, so that it stays on its line and out of the
/// terminal's command set.
std::string printable(std::string_view text);

std::string lowerCase(std::string_view text);
std::string join(const std::vector<std::string>& parts, std::string_view separator = ", ");

/// Whether the whole text fits a pattern in which * and ? are wildcards.
bool matchesWildcards(std::string_view text, std::string_view pattern);

/// Without a byte-order mark, the line ends, or an empty last line. Throws for binary data.
std::vector<std::string_view> linesOf(std::string_view text);

/// The lower-case extension with its dot, or nothing.
std::string extensionOf(const std::string& path);
std::string fileNameOf(const std::string& path);

/// "1 input", "2 inputs".
std::string plural(int64_t count, std::string_view noun);
/// "1.5 MiB".
std::string formatBytes(int64_t count);
/// "12.5 M".
std::string formatCount(int64_t count);

}  // namespace cs
