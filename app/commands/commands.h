#pragma once

#include "app/commands/command.h"

namespace cs {

Subcommand convertCommand();
Subcommand infoCommand();
Subcommand optimizeCommand();
Subcommand runCommand();

}  // namespace cs
