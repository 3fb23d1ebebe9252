#pragma once

#include "core/data/data_set.h"

// ONE's list file: a line for each record, with a file for each input. One more word is its label.

namespace cs {

/// Null unless the first line of the text names a file, beside `path` or in the current folder.
DataSetPtr openListFile(const std::string& path, std::string_view text);

/// The paths that it names; none if it is no list file.
std::vector<std::string> filesListedIn(const std::string& path);

}  // namespace cs
