#pragma once

#include "app/commands/command.h"

namespace cs {

/// The exit status of `compare` and `check` when they find a fault.
constexpr int kFoundFault = 3;

/// What runs without a subcommand.
std::unique_ptr<Command> windowCommand();

Subcommand analyzeCommand();
Subcommand checkCommand();
Subcommand compareCommand();
Subcommand convertCommand();
Subcommand extractCommand();
Subcommand infoCommand();
Subcommand optimizeCommand();
Subcommand renderCommand();
Subcommand runCommand();

}  // namespace cs
