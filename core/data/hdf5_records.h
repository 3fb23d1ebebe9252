#pragma once

#include "core/data/data_set.h"
#include "core/data/npy.h"

namespace cs {

/// ONE's layout: /value/RECORD/INPUT, both numbered from 0, as raw bytes if /value has the
/// attribute "rawData". Each record's data are named arr_0, arr_1 and so on.
DataSetPtr openHdf5Records(const std::string& path);

/// In that layout, with each array's name as its attribute "name". The file is replaced atomically,
/// and errors name it.
void writeHdf5Records(const std::string& path, const std::vector<std::vector<NamedValue>>& records);

}  // namespace cs
