#pragma once

#include "app/commands/command.h"
#include "core/inputs/input_request.h"

namespace cs {

/// The options of every command that runs a model. They get a section of the help, and `record`
/// changes only if one is asked for.
void declareInputOptions(Arguments& arguments, InputRequest& request, int64_t& record);

}  // namespace cs
