#pragma once

#include "core/data/serial_log.h"

namespace cs {

using LoggedRun = std::vector<LoggedTensor>;

/// Firmware that loops prints the same labels again. Each part has those of the first, in the same
/// order, though the last part may be cut short. A log that does not repeat itself is one part.
std::vector<LoggedRun> splitIntoRuns(LoggedRun log);

}  // namespace cs
