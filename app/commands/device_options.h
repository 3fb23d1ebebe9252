#pragma once

#include "app/commands/command.h"
#include "core/targets/target.h"

namespace cs {

/// `--arena` and `--kernels`, which are about the target `micro`.
class DeviceOptions {
 public:
  void declare(Arguments& arguments);
  /// Throws if a size is malformed, or either is given for another target.
  Device valueFor(std::optional<Target> target) const;

 private:
  std::string budget_;
  std::string kernels_;
};

}  // namespace cs
