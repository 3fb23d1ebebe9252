#pragma once

#include "app/commands/command.h"
#include "core/targets/target.h"

namespace cs {

class TargetOption {
 public:
  void declare(Arguments& arguments, const std::string& help) {
    arguments.choice("--target", name_, targetNames(), help);
  }
  std::optional<Target> value() const {
    return name_.empty() ? std::nullopt : std::optional(findTarget(name_));
  }

 private:
  std::string name_;
};

}  // namespace cs
