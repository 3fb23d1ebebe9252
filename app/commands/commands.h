#pragma once

#include "app/commands/command.h"

namespace cs {

/// The exit status of `compare` and `check` when they find a fault, and of a gate that fails.
constexpr int kFoundFault = 3;
/// That of `compare` when too little matched or ran.
constexpr int kCouldNotTell = 4;

/// What runs without a subcommand.
std::unique_ptr<Command> windowCommand();

Subcommand analyzeCommand();
Subcommand checkCommand();
Subcommand compareCommand();
Subcommand convertCommand();
Subcommand diffCommand();
Subcommand evaluateCommand();
Subcommand exportCommand();
Subcommand extractCommand();
Subcommand generateCommand();
Subcommand infoCommand();
Subcommand optimizeCommand();
Subcommand profileCommand();
Subcommand quantizeCommand();
Subcommand renderCommand();
Subcommand runCommand();

}  // namespace cs
