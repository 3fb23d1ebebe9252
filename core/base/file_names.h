#pragma once

#include <string>
#include <vector>

namespace cs {

/// Whether both name one file, through links of either kind, or would once it is written.
bool isSameFile(const std::string& one, const std::string& other);

/// Throws if the name promises a format other than these, such as ".png". A name without an
/// extension, or with one that means nothing to us, promises nothing.
void requireExtension(const std::string& path, const std::vector<std::string>& extensions);

}  // namespace cs
