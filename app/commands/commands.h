#pragma once

#include "app/commands/command.h"

namespace cs {

Subcommand convertCommand();
Subcommand infoCommand();
Subcommand optimizeCommand();
Subcommand renderCommand();
Subcommand runCommand();

}  // namespace cs
