#pragma once

#include "app/commands/command.h"
#include "core/ops/run_options.h"

namespace cs {

/// `--rounding`, for the commands that compute.
class RoundingOption {
 public:
  void declare(Arguments& arguments) {
    arguments.choice("--rounding", name_, {"double", "single"},
                     "Round integer sums twice, as the reference kernels do (default), or once, as "
                     "XNNPACK does");
  }
  Rounding value() const { return name_ == "single" ? Rounding::Single : Rounding::Double; }

 private:
  std::string name_;
};

}  // namespace cs
