#pragma once

#include "core/ops/op_def.h"

// The integer references of the binary operators. Operands and result have one scale each and one
// element type. Whether a scale is combined in float or in double follows the runtime, bit for bit.

namespace cs::ops {

/// ADD or SUB.
Kernel quantizedSum(const OpView& op);
Kernel quantizedProduct(const OpView& op);
Kernel quantizedQuotient(const OpView& op);
Kernel quantizedSquaredDifference(const OpView& op);
Kernel quantizedPrelu(const OpView& op);
/// ONE's int16 form, whose alpha has a scale per channel. No operand has a zero point.
Kernel perChannelPrelu(const OpView& op);

}  // namespace cs::ops
