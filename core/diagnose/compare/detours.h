#pragma once

#include "core/diagnose/compare/guided_run.h"

namespace cs {

/// Two models may reach one result by different steps, and a dump may hold a tensor that was
/// overwritten. Such a pair departs, but the model's own value leads on to the reference's later
/// ones. `guided` is a guided run, and `unguided` one in which the departing pairs were withheld.
/// Says by pair whether it is such a one.
std::vector<bool> findDetours(const DataFlow& flow, const std::vector<TensorPair>& pairs,
                              const RecordValues& guided, const RecordValues& unguided);

}  // namespace cs
