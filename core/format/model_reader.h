#pragma once

#include <stop_token>

#include "core/base/byte_source.h"
#include "core/ir/model.h"

namespace cs {

/// Reads a .circle or .tflite FlatBuffer, with whatever follows it in `source`. Faults that leave
/// the structure readable are kept in the model, for validation to report.
Model readFlatModel(const ByteSource& source, Format format, const std::stop_token& stop = {});

/// The names of the files beside it that hold its data, without reading the rest.
std::vector<std::string> readExternalFileNames(const ByteSource& source);

}  // namespace cs
