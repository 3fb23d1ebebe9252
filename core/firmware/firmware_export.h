#pragma once

#include <stop_token>

#include "core/ir/model.h"
#include "core/ir/value.h"

// A model as C++ source for TFLite Micro.

namespace cs {

/// For "net.cc": itself, "net.h" and "net_check.cc". Throws if the name is none for C++ source.
std::vector<std::string> firmwareFiles(const std::string& path);

/// What to suggest for the model's file: "my_net.cc".
std::string firmwareFileName(const std::string& modelPath);

struct FirmwareExport {
  /// What was written, and the memory that it needs.
  std::string summary;
  std::vector<std::string> notices;
};

/// The self-test runs on `inputs`, which are those of subgraph 0. Throws, having written nothing,
/// if TFLite Micro cannot run the model, or if a file is in the way that is no earlier export.
FirmwareExport exportFirmware(const Model& model, const std::vector<Value>& inputs,
                              const std::string& path, const std::stop_token& stop = {});

}  // namespace cs
