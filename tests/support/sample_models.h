#pragma once

#include <array>

#include "core/ir/model.h"

namespace cs::test {

/// Blocks of 32 operators, named like block3/attn/q unless `hasPaths` is off. Its inputs are
/// "input" and "mask", which every block reads.
ModelPtr makeTransformer(int64_t blocks, bool hasPaths = true);

/// One input, that many operators side by side that read it, and one that joins their results.
ModelPtr makeFan(int64_t readers);

/// For a scalar x:
///
///     0 ADD    start = x + 1
///     1 WHILE  looped = start, while it is below `limit` (subgraph 1) doubled and negated twice
///              (subgraph 2: doubled, negated, restored)
///     2 NEG    y
ModelPtr makeLoop(float limit);

/// For x of [2]: root = SQRT(x), inverse = 1 / root, large = inverse * 70000, y = -large.
ModelPtr makeFloatChain();

/// A resource variable that starts at 100 and a recurrent state, which both add up a [1,1] input.
/// Operator 3 gives "sum", 4 assigns it, and 5 is the RNN.
ModelPtr makeAccumulator();

/// In the table of ONE, whose keys are places in a walk from the outputs.
void addExecutionPlan(Model& model, const std::vector<std::array<uint32_t, 3>>& keyOrderOffset);

}  // namespace cs::test
