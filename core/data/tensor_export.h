#pragma once

#include "core/data/npy.h"

namespace cs {

/// Writes the stored elements as the extension says: .npy, raw .bin or .raw, or .csv or .txt with a
/// line for each run of the last axis. The file is replaced atomically, and errors name it.
void exportValue(const std::string& path, const Value& value);

/// The extensions of the formats that hold any number of arrays, and of those that hold one too.
std::vector<std::string> archiveExtensions();
std::vector<std::string> tensorExtensions();

/// Throws if the extension picks a format that cannot hold this many arrays.
void requireRoomFor(const std::string& path, int64_t arrays);

/// As the extension says, and as an .npz if it says nothing. HDF5 gets them as one record.
void exportValues(const std::string& path, const std::vector<NamedValue>& values);

}  // namespace cs
