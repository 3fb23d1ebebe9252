"""One ordinary use of each operator that has no weights, for any element type and rank."""

from math import prod

from tiny_model import Operator, Tensor, options, schema

# The scale and zero point that these operators' results must have.
UNIT_RANGE = {"q8": (1 / 256, -128), "qu8": (1 / 256, 0), "q16": (1 / 32768, 0)}
SIGNED_UNIT_RANGE = {"q8": (1 / 128, 0), "qu8": (1 / 128, 128), "q16": (1 / 32768, 0)}
FIXED_RESULTS = {
    "LOGISTIC": UNIT_RANGE,
    "SOFTMAX": UNIT_RANGE,
    "TANH": SIGNED_UNIT_RANGE,
    "L2_NORMALIZATION": SIGNED_UNIT_RANGE,
    "LOG_SOFTMAX": {"q8": (1 / 16, 127), "qu8": (1 / 16, 255)},
}
UNARY = [
    "ABS",
    "CEIL",
    "COS",
    "ELU",
    "EXP",
    "FLOOR",
    "GELU",
    "HARD_SWISH",
    "L2_NORMALIZATION",
    "LEAKY_RELU",
    "LOG",
    "LOGICAL_NOT",
    "LOGISTIC",
    "LOG_SOFTMAX",
    "NEG",
    "RELU",
    "RELU6",
    "RELU_0_TO_1",
    "RELU_N1_TO_1",
    "ROUND",
    "RSQRT",
    "SIGN",
    "SIN",
    "SOFTMAX",
    "SQRT",
    "SQUARE",
    "TANH",
    "ZEROS_LIKE",
    "LOCAL_RESPONSE_NORMALIZATION",
    "FAKE_QUANT",
]
COMPARISONS = ["EQUAL", "NOT_EQUAL", "GREATER", "GREATER_EQUAL", "LESS", "LESS_EQUAL"]
BINARY = [
    "ADD",
    "SUB",
    "MUL",
    "DIV",
    "POW",
    "FLOOR_DIV",
    "FLOOR_MOD",
    "MAXIMUM",
    "MINIMUM",
    "SQUARED_DIFFERENCE",
    "PRELU",
    "ATAN2",
    "LOGICAL_AND",
    "LOGICAL_OR",
    "BITWISE_XOR",
    "RIGHT_SHIFT",
]
REDUCTIONS = ["MEAN", "SUM", "REDUCE_MAX", "REDUCE_MIN", "REDUCE_PROD", "REDUCE_ANY", "REDUCE_ALL"]
POOLS = ["AVERAGE_POOL_2D", "MAX_POOL_2D", "L2_POOL_2D"]


def usual_options(name):
    return {
        "ADD": options("Add", potScaleInt16=False),
        "SUB": options("Sub", potScaleInt16=False),
        "MUL": options("Mul"),
        "DIV": options("Div"),
        "GELU": options("Gelu"),
        "L2_NORMALIZATION": options("L2Norm"),
        "LEAKY_RELU": options("LeakyRelu", alpha=0.25),
        "SOFTMAX": options("Softmax", beta=1.0),
        "FAKE_QUANT": options("FakeQuant", min=-1.0, max=1.0, numBits=8),
        "LOCAL_RESPONSE_NORMALIZATION": options(
            "LocalResponseNormalization", radius=1, bias=1.0, alpha=1.0, beta=0.5
        ),
    }.get(name)


def plain_operators(kind, rank, index="i32"):
    """By name, with a word after it for a second use. `index` is the type of steering operands."""
    shape, ones = [2] * rank, [1] * rank
    half, double = [1, *shape[1:]], [4, *shape[1:]]
    uses = {}

    def data(dims=shape):
        return Tensor(kind, dims)

    def ints(values, dims=None):
        return Tensor(index, [len(values)] if dims is None else dims, values)

    def use(title, inputs, result=shape, table=None, version=1):
        name = title.split()[0]
        results = result if isinstance(result, tuple) else (result,)
        outputs = [each if isinstance(each, Tensor) else data(each) for each in results]
        uses[title] = Operator(name, inputs, outputs, table or usual_options(name), version)

    for name in UNARY:
        fixed = FIXED_RESULTS.get(name, {}).get(kind)
        use(name, [data()], data().encoded(*fixed) if fixed else shape)
    for name in BINARY + COMPARISONS:
        result = Tensor("bool", shape) if name in COMPARISONS else shape
        use(name, [data(), data()], result)
        if rank > 0:
            use(f"{name} of a scalar", [data(), data([])], result)
            use(f"{name} broadcast", [data(), data([1 + i % 2 for i in range(rank)])], result)
    for name in ("SELECT", "SELECT_V2"):
        use(name, [Tensor("bool", shape), data(), data()])
    use("ADD_N", [data(), data()])
    use("RESHAPE", [data([2**rank]), ints(shape)])
    use("RESHAPE flat", [data(), ints([2**rank])], [2**rank])
    use("RANK", [data()], Tensor("i32", []))
    use("WHERE", [data()], Tensor("i64", [1, rank]))
    use("FILL", [ints(shape), data([])])
    use("EXPAND_DIMS", [data(), ints([0], [])], [1, *shape])
    use("PACK", [data(), data()], [2, *shape], options("Pack", valuesCount=2))
    one_hot = [Tensor(index, shape), Tensor("i32", [], 4), data([]), data([])]
    use("ONE_HOT", one_hot, [*shape, 4], options("OneHot", axis=-1))
    use("BUCKETIZE", [data()], Tensor("i32", shape), options("Bucketize", boundaries=[0.5, 2.0]))
    for name in ("REAL", "IMAG", "COMPLEX_ABS"):
        use(name, [data()], Tensor("f32", shape))
    if rank == 0:
        use("RANGE", [Tensor(kind, [], number) for number in (0, 3, 1)], [3])
        return uses

    use("SHAPE", [data()], Tensor("i32", [rank]), options("Shape", outType=2))
    for name in REDUCTIONS:
        # Results near zero would pass for right where a kernel gives 0 or -1 for everything.
        signed = Tensor(kind, shape, is_signed=kind[0] != "u", gain=2.5)
        use(name, [signed, ints([0])], shape[1:], options("Reducer"))
    for name, table in (("ARG_MAX", "ArgMax"), ("ARG_MIN", "ArgMin")):
        use(name, [data(), ints([0], [])], Tensor("i32", shape[1:]), options(table, outputType=2))
    use("CUMSUM", [data(), ints([0], [])], shape, options("Cumsum"))
    use("SQUEEZE", [data(half)], shape[1:], options("Squeeze", squeezeDims=[0]))
    use("TRANSPOSE", [data(), ints(list(range(rank))[::-1])])
    use("SLICE", [data(), ints([0] * rank), ints(half)], half)
    bounds = [ints([0] * rank), ints(half), ints(ones)]
    use("STRIDED_SLICE", [data(), *bounds], half, options("StridedSlice"))
    paddings = ints([1, 1] + [0, 0] * (rank - 1), [rank, 2])
    use("PAD", [data(), paddings], double)
    use("PADV2", [data(), paddings, data([])], double)
    use("MIRROR_PAD", [data(), paddings], double, options("MirrorPad"))
    use("TILE", [data(), ints([2, *ones[1:]])], double)
    use("BROADCAST_TO", [data(half), ints(shape)], version=2)
    use("REVERSE_V2", [data(), ints([0])])
    use("CONCATENATION", [data(), data()], double, options("Concatenation"))
    use("UNPACK", [data()], (shape[1:], shape[1:]), options("Unpack", num=2))
    use("SPLIT", [ints([0], []), data()], (half, half), options("Split", numSplits=2))
    parts = [data(), ints([1, 1]), Tensor("i32", [], 0)]
    use("SPLIT_V", parts, (half, half), options("SplitV", numSplits=2))
    use("GATHER", [data(), ints([1])], half, options("Gather"))
    use("GATHER_ND", [data(), ints([1], [1, 1])], half)
    use("SCATTER_ND", [ints([1], [1, 1]), data(half), ints(shape)])
    use("EMBEDDING_LOOKUP", [ints([1]), data()], half)
    use("DYNAMIC_UPDATE_SLICE", [data(), data(half), ints([0] * rank)])
    use("SPARSE_TO_DENSE", [ints(ones, [1, rank]), ints(shape), data([1]), data([])], shape,
        options("SparseToDense"))  # fmt: skip
    top = [*shape[:-1], 1]
    use("TOPK_V2", [data(), ints([1], [])], (top, Tensor("i32", top)))
    use("SEGMENT_SUM", [data(), ints([0, 1])])
    for name in ("SUM", "MAX", "MIN", "PROD"):
        use(f"UNSORTED_SEGMENT_{name}", [data(), ints([1, 0]), Tensor("i32", [], 2)])
    use("MATRIX_DIAG", [data()], [*shape, 2])
    use("SELECT_V2 broadcast", [Tensor("bool", shape), data(half), data([])])
    use("SELECT_V2 of scalars", [Tensor("bool", shape), data([]), data([])])
    if rank == 1:
        use("UNIQUE", [data()], (shape, Tensor("i32", shape)), options("Unique"))
        return uses

    use("MATRIX_SET_DIAG", [data(), data(shape[1:])])
    use("REVERSE_SEQUENCE", [data(), ints([1, 2])], shape, options("ReverseSequence", seqDim=1))
    use("BATCH_MATMUL", [data(), data()], shape, options("BatchMatMul"))
    if rank > 2:
        blocks = [ints([2] * (rank - 2)), ints([0, 0] * (rank - 2), [rank - 2, 2])]
        batched = [prod(shape[1:]), *ones[2:], 2]
        use("SPACE_TO_BATCH_ND", [data(), *blocks], batched)
        use("BATCH_TO_SPACE_ND", [data(batched), *blocks])
    if rank == 4:
        window = {"strideW": 1, "strideH": 1, "filterWidth": 2, "filterHeight": 2}
        for name in POOLS:
            use(name, [data()], shape, options("Pool2D", padding=schema.Padding.SAME, **window))
        resized = [data(), ints([4, 4])], [2, 4, 4, 2]
        use("RESIZE_BILINEAR", *resized, options("ResizeBilinear"))
        use("RESIZE_NEAREST_NEIGHBOR", *resized, options("ResizeNearestNeighbor"))
        use("SPACE_TO_DEPTH", [data()], [2, 1, 1, 8], options("SpaceToDepth", blockSize=2))
        use("DEPTH_TO_SPACE", [data([2, 1, 1, 8])], shape, options("DepthToSpace", blockSize=2))
    return uses
