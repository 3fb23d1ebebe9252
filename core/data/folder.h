#pragma once

#include "core/data/data_set.h"

namespace cs {

/// The records of the data files in a folder and below it, with numbers in names sorted by value.
/// Hidden files are passed over, and so are labels and notes that lie beside the data.
DataSetPtr openFolder(const std::string& path);

/// The paths of those data files.
std::vector<std::string> dataFilesIn(const std::string& path);

}  // namespace cs
