// Operators that have named operands, but no kernel.

#include "core/ops/kit/kernel_kit.h"

namespace cs::ops {
namespace {

constexpr OpDef elementwise(Op code, std::string_view inputs) {
  return {.code = code, .category = Category::Arithmetic, .inputs = inputs};
}

constexpr OpDef kOperators[] = {
    // The order of the packed bits is not published.
    {.code = Op::BcqFullyConnected,
     .category = Category::Matrix,
     .inputs = "input *scales *binary +bias? #clusters"},
    {.code = Op::BcqGather,
     .category = Category::Indexing,
     .inputs = "*scales *binary #indices #clusters"},
    {.code = Op::RunModel,
     .category = Category::ControlFlow,
     .inputs = "input?...",
     .outputs = "output?..."},
    // What Arm's Vela compiles for its NPUs.
    {.code = Op::Custom,
     .customCode = "ethos-u",
     .inputs = "command_stream *weights @scratch @fast_scratch input?...",
     .outputs = "output..."},
    {.code = Op::Custom,
     .customCode = "CircleReferencingConst",
     .inputs = "input?...",
     .outputs = "output?...",
     .infer = [](const OpView&) -> Types {
       fail("it holds a pointer into the memory of another process");
     }},

    elementwise(Op::StablehloAbs, "input"),
    elementwise(Op::StablehloCbrt, "input"),
    elementwise(Op::StablehloCosine, "input"),
    elementwise(Op::StablehloExponential, "input"),
    elementwise(Op::StablehloFloor, "input"),
    elementwise(Op::StablehloLog, "input"),
    elementwise(Op::StablehloLogistic, "input"),
    elementwise(Op::StablehloNegate, "input"),
    elementwise(Op::StablehloRsqrt, "input"),
    elementwise(Op::StablehloTanh, "input"),
    elementwise(Op::StablehloAdd, "lhs rhs"),
    elementwise(Op::StablehloAnd, "lhs rhs"),
    elementwise(Op::StablehloCompare, "lhs rhs"),
    elementwise(Op::StablehloDivide, "lhs rhs"),
    elementwise(Op::StablehloMaximum, "lhs rhs"),
    elementwise(Op::StablehloMinimum, "lhs rhs"),
    elementwise(Op::StablehloMultiply, "lhs rhs"),
    elementwise(Op::StablehloOr, "lhs rhs"),
    elementwise(Op::StablehloPower, "lhs rhs"),
    elementwise(Op::StablehloRemainder, "lhs rhs"),
    elementwise(Op::StablehloShiftLeft, "lhs rhs"),
    elementwise(Op::StablehloSubtract, "lhs rhs"),
    elementwise(Op::StablehloClamp, "min operand max"),
    elementwise(Op::StablehloSelect, "pred on_true on_false"),
    {.code = Op::StablehloConvolution, .category = Category::Convolution, .inputs = "lhs rhs"},
    {.code = Op::StablehloDotGeneral, .category = Category::Matrix, .inputs = "lhs rhs"},
    {.code = Op::StablehloConvert, .category = Category::Conversion},
    {.code = Op::StablehloGather,
     .category = Category::Indexing,
     .inputs = "operand #start_indices"},
    {.code = Op::StablehloPad, .category = Category::Shape, .inputs = "operand padding_value"},
    {.code = Op::StablehloReshape, .category = Category::Shape},
    {.code = Op::StablehloSlice, .category = Category::Shape},
    {.code = Op::StablehloTranspose, .category = Category::Shape},
    {.code = Op::StablehloBroadcastInDim, .category = Category::Shape},
    {.code = Op::StablehloConcatenate, .category = Category::Shape, .inputs = "input..."},
    {.code = Op::StablehloWhile,
     .category = Category::ControlFlow,
     .inputs = "input...",
     .outputs = "output..."},
    {.code = Op::StablehloCase,
     .category = Category::ControlFlow,
     .inputs = "#index input?...",
     .outputs = "output?..."},
};

}  // namespace

Family viewOnly() { return kOperators; }

}  // namespace cs::ops
