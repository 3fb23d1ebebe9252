#pragma once

#include "app/commands/command.h"

namespace cs {

/// What runs without a subcommand.
std::unique_ptr<Command> windowCommand();

Subcommand analyzeCommand();
Subcommand convertCommand();
Subcommand extractCommand();
Subcommand infoCommand();
Subcommand optimizeCommand();
Subcommand renderCommand();
Subcommand runCommand();

}  // namespace cs
