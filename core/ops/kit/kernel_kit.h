#pragma once

// What nearly every family of operators needs.

#include "core/ir/convert.h"
#include "core/ops/call.h"
#include "core/ops/families/families.h"
#include "core/ops/kit/float_path.h"
#include "core/ops/op_view.h"
