#pragma once

#include "app/commands/command.h"
#include "core/passes/save_plan.h"

namespace cs {

/// What the subcommands that write a model share.
class ModelOutput {
 public:
  void declare(Arguments& arguments);
  /// For a subcommand that may write over its model.
  void declareOverwrite(Arguments& arguments);

  /// Prints the notices, and writes the file.
  void save(Model model, const std::string& path, bool isMuted = false) const;

 private:
  bool dropsOrigins_ = false;
  bool overwrites_ = false;
};

}  // namespace cs
