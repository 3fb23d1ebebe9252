"""Trains a tiny language model on stories from a grammar, and writes its bundles beside this file.

Needs TensorFlow 2.19, and SentencePiece's `spm_train` and `spm_encode`.
"""

import json
import random
import struct
import subprocess
import tempfile
from pathlib import Path
from typing import Any, TypeAlias

import flatbuffers
import numpy as np
import tensorflow as tf
from flatbuffers import flexbuffers
from numpy.typing import NDArray
from tensorflow.lite.python import schema_py_generated as schema

Array: TypeAlias = NDArray[Any]
Weights: TypeAlias = dict[str, Any]

FOLDER = Path(__file__).resolve().parent
VOCABULARY, WIDTH, HEADS, HIDDEN, LAYERS, CACHE, PREFILL = 160, 64, 4, 96, 2, 64, 8
DEPTH = WIDTH // HEADS
EPSILON = 1e-6
HIDDEN_SCORE = -1e30
PROMPT = "The fox found a red kite"

ANIMALS = ["fox", "owl", "frog", "bear", "cat", "mouse", "duck", "goat"]
COLOURS = ["red", "blue", "green", "white", "black", "yellow"]
THINGS = ["kite", "ball", "hat", "boat", "drum", "cup", "key", "book"]
PLACES = ["river", "barn", "hill", "lake", "road"]
ENDINGS = [
    "So the {finder} kept the {colour} {thing} and went back to the {place}.",
    "Then the {finder} gave the {colour} {thing} away and sat by the {place}.",
]


def story(chance: random.Random) -> str:
    """Its end repeats what its start has chosen, so the model must look back."""
    finder, friend = chance.sample(ANIMALS, 2)
    text = (
        "The {finder} found a {colour} {thing} by the {place}. It ran to show it to the {friend}, "
        "but the {friend} was asleep. " + chance.choice(ENDINGS)
    )
    return text.format(
        finder=finder,
        friend=friend,
        colour=chance.choice(COLOURS),
        thing=chance.choice(THINGS),
        place=chance.choice(PLACES),
    )


def tokenize(stories: list[str]) -> tuple[bytes, list[list[int]], list[int]]:
    """The SentencePiece model, the stories' tokens, and the prompt's."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "stories").write_text("\n".join(stories))
        train = ["spm_train", "--input=stories", "--model_prefix=pieces", "--num_threads=1"]
        train += [f"--vocab_size={VOCABULARY}", "--model_type=bpe"]
        train += ["--character_coverage=1", "--normalization_rule_name=identity"]
        subprocess.run(train, cwd=folder, check=True, capture_output=True)
        encode = ["spm_encode", "--model=pieces.model", "--output_format=id"]
        lines = subprocess.check_output(
            [*encode, "--extra_options=bos:eos"],
            cwd=folder,
            input="\n".join([*stories, PROMPT]),
            text=True,
        )
        *tokens, prompt = [[int(word) for word in line.split()] for line in lines.splitlines()]
        return Path(folder, "pieces.model").read_bytes(), tokens, prompt[:-1]


def fresh_weights() -> Weights:
    shapes = {"embedding": (VOCABULARY, WIDTH), "places": (CACHE, WIDTH)}
    shapes["head"] = (VOCABULARY, WIDTH)
    gains = ["head_norm"]
    for i in range(LAYERS):
        shapes |= {f"layer_{i}/{name}": (WIDTH, WIDTH) for name in ("query", "key", "value", "out")}
        shapes |= {f"layer_{i}/up": (HIDDEN, WIDTH), f"layer_{i}/down": (WIDTH, HIDDEN)}
        gains += [f"layer_{i}/attention_norm", f"layer_{i}/feed_norm"]
    weights = {
        name: tf.random.normal(size, stddev=size[1] ** -0.5) for name, size in shapes.items()
    }
    weights |= {name: tf.ones([WIDTH]) for name in gains}
    return {name: tf.Variable(value) for name, value in weights.items()}


def logits_of(weights: Weights, tokens: tf.Tensor) -> tf.Tensor:
    def norm(x: tf.Tensor, name: str) -> tf.Tensor:
        return x * tf.math.rsqrt(tf.reduce_mean(x * x, -1, keepdims=True) + EPSILON) * weights[name]

    def dense(x: tf.Tensor, name: str) -> tf.Tensor:
        return tf.matmul(x, weights[name], transpose_b=True)

    length = tokens.shape[1]
    mask = np.triu(np.full((length, length), HIDDEN_SCORE, np.float32), 1)
    x = tf.gather(weights["embedding"], tokens) + weights["places"][:length]
    for layer in (f"layer_{i}" for i in range(LAYERS)):
        y = norm(x, f"{layer}/attention_norm")
        query, key, value = (
            tf.reshape(dense(y, f"{layer}/{name}"), [-1, length, HEADS, DEPTH])
            for name in ("query", "key", "value")
        )
        scores = tf.nn.softmax(tf.einsum("bthd,bshd->bhts", query, key) * DEPTH**-0.5 + mask)
        mixed = tf.reshape(tf.einsum("bhts,bshd->bthd", scores, value), [-1, length, WIDTH])
        x += dense(mixed, f"{layer}/out")
        x += dense(tf.nn.relu(dense(norm(x, f"{layer}/feed_norm"), f"{layer}/up")), f"{layer}/down")
    return dense(norm(x, "head_norm"), "head")


def train(stories: list[list[int]]) -> Weights:
    steps, batch = 1500, 32
    length = max(map(len, stories))
    tokens = np.array([each + each[-1:] * (length - len(each)) for each in stories], np.int32)
    weights = fresh_weights()
    variables = list(weights.values())
    optimizer = tf.keras.optimizers.Adam(tf.keras.optimizers.schedules.CosineDecay(4e-3, steps))

    def learn(rows: tf.Tensor) -> None:
        with tf.GradientTape() as tape:
            logits = logits_of(weights, rows[:, :-1])
            loss = tf.reduce_mean(
                tf.nn.sparse_softmax_cross_entropy_with_logits(rows[:, 1:], logits)
            )
        gradients = map(tf.convert_to_tensor, tape.gradient(loss, variables))
        optimizer.apply_gradients(zip(gradients, variables, strict=True))

    step = tf.function(learn)
    chance = np.random.default_rng(0)
    for _ in range(steps):
        step(tokens[chance.choice(len(tokens), batch, replace=False)])
    return {name: variable.numpy() for name, variable in weights.items()}


def table(kind: str, **fields: object) -> Any:
    made = getattr(schema, kind + "T")()
    vars(made).update(fields)
    return made


class Writer:
    """One subgraph, in the layout of litert-torch's exports."""

    def __init__(self, model: Any, name: str) -> None:
        self.model = model
        self.index = len(model.subgraphs)
        self.graph = table("SubGraph", name=name, tensors=[], operators=[], inputs=[], outputs=[])
        model.subgraphs.append(self.graph)

    def shape(self, tensor: int) -> list[int]:
        return list(self.graph.tensors[tensor].shape)

    def tensor(self, name: str, shape: list[int], whole: bool = False, buffer: int = 0) -> int:
        kind = schema.TensorType.INT32 if whole else schema.TensorType.FLOAT32
        self.graph.tensors.append(table("Tensor", name=name, shape=shape, type=kind, buffer=buffer))
        return len(self.graph.tensors) - 1

    def input(self, name: str, shape: list[int], whole: bool = False) -> int:
        self.graph.inputs.append(self.tensor(name, shape, whole))
        return int(self.graph.inputs[-1])

    def constant(self, name: str, numbers: Any) -> int:
        whole = np.asarray(numbers).dtype.kind == "i"
        array = np.asarray(numbers, np.int32 if whole else np.float32)
        held = [bytes(each.data or b"") for each in self.model.buffers]
        if array.tobytes() not in held:
            held.append(array.tobytes())
            self.model.buffers.append(table("Buffer", data=list(held[-1])))
        return self.tensor(name, list(array.shape), whole, held.index(array.tobytes()))

    def add(
        self, opcode: str, name: str, inputs: list[int], shape: list[int], options: Any = None
    ) -> int:
        code = getattr(schema.BuiltinOperator, opcode)
        codes = [each.builtinCode for each in self.model.operatorCodes]
        if code not in codes:
            codes.append(code)
            self.model.operatorCodes.append(
                table(
                    "OperatorCode",
                    builtinCode=code,
                    deprecatedBuiltinCode=min(code, 127),
                    version=5 if opcode == "FULLY_CONNECTED" else 1,
                )
            )
        source = inputs[1 if opcode == "EMBEDDING_LOOKUP" else 0]
        result = self.tensor(name, shape, self.graph.tensors[source].type != 0)
        operator = table("Operator", opcodeIndex=codes.index(code), inputs=inputs, outputs=[result])
        kind = type(options).__name__.removesuffix("T")
        if hasattr(schema.BuiltinOptions, kind):
            operator.builtinOptions = options
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, kind)
        elif options:
            operator.builtinOptions2 = options
            operator.builtinOptions2Type = getattr(schema.BuiltinOptions2, kind)
        self.graph.operators.append(operator)
        return result

    def plain(self, opcode: str, name: str, *inputs: int) -> int:
        return self.add(opcode, name, list(inputs), self.shape(inputs[0]))

    def reshape(self, name: str, x: int, shape: list[int]) -> int:
        return self.add("RESHAPE", name, [x, self.constant(f"{name}/shape", shape)], shape)

    def swap_heads(self, name: str, x: int) -> int:
        order = [0, 2, 1, 3]
        inputs = [x, self.constant(f"{name}/order", order)]
        return self.add("TRANSPOSE", name, inputs, [self.shape(x)[axis] for axis in order])

    def composite(self, kind: str, name: str, inputs: list[int], **attributes: float) -> int:
        inner = Writer(self.model, name)
        operands = [inner.input(f"operand_{i}", self.shape(x)) for i, x in enumerate(inputs)]
        spell = inner.spell_norm if kind == "odml.rms_norm" else inner.spell_attention
        inner.graph.outputs = [spell(*operands)]
        options = table(
            "StableHLOCompositeOptions",
            name=kind,
            decompositionSubgraphIndex=inner.index,
            compositeAttributes=list(flexbuffers.Dumps(attributes)),
        )
        return self.add("STABLEHLO_COMPOSITE", name, inputs, self.shape(inputs[0]), options)

    def spell_norm(self, *operands: int) -> int:
        x, gain = operands
        squares = [self.plain("MUL", "squares", x, x), self.constant("axis", [2])]
        keeping = table("ReducerOptions", keepDims=True)
        mean = self.add("MEAN", "mean", squares, [*self.shape(x)[:2], 1], keeping)
        raised = self.plain("ADD", "raised", mean, self.constant("epsilon", [EPSILON]))
        scaled = self.plain("MUL", "scaled", x, self.plain("RSQRT", "factor", raised))
        return self.plain("MUL", "result", scaled, gain)

    def spell_attention(self, *operands: int) -> int:
        query, key, value = map(self.swap_heads, ("query", "key", "value"), operands)
        across = table("BatchMatMulOptions", adjY=True)
        x = self.add(
            "BATCH_MATMUL", "matches", [query, key], [*self.shape(query)[:3], CACHE], across
        )
        x = self.plain("MUL", "scaled", x, self.constant("scale", [DEPTH**-0.5]))
        x = self.plain("ADD", "masked", x, operands[3])
        x = self.add("SOFTMAX", "scores", [x], self.shape(x), table("SoftmaxOptions", beta=1.0))
        along = table("BatchMatMulOptions")
        x = self.add("BATCH_MATMUL", "mixed", [x, value], self.shape(query), along)
        return self.swap_heads("result", x)


def add_signature(out: Writer, weights: Weights, count: int, rings: list[int]) -> None:
    """`rings` has the length at which each layer's place in its caches goes back to 0."""

    def dense(x: int, name: str, activation: int = 0) -> int:
        inputs = [x, out.constant(f"{name}/weights", weights[name]), -1]
        options = table(
            "FullyConnectedOptions", keepNumDims=True, fusedActivationFunction=activation
        )
        return out.add("FULLY_CONNECTED", name, inputs, [1, count, len(weights[name])], options)

    def norm(x: int, name: str) -> int:
        gain = out.constant(f"{name}/gain", weights[name])
        return out.composite("odml.rms_norm", name, [x, gain], epsilon=EPSILON)

    def look_up(ids: int, name: str) -> int:
        rows = out.constant(f"{name}/table", weights[name])
        return out.add("EMBEDDING_LOOKUP", name, [ids, rows], [count, WIDTH])

    ids = out.reshape("ids", out.input("tokens", [1, count], True), [count])
    positions = out.input("input_pos", [count], True)
    mask = out.input("mask", [1, 1, count, CACHE])
    x = out.plain("ADD", "sum", look_up(ids, "embedding"), look_up(positions, "places"))
    x = out.reshape("hidden", x, [1, count, WIDTH])
    zero, one = out.constant("zero", [0]), out.constant("one", [1])
    first = out.add("SLICE", "first_position", [positions, zero, one], [1])
    results = {}
    for i, layer in enumerate(f"layer_{i}" for i in range(LAYERS)):
        y = norm(x, f"{layer}/attention_norm")
        query, key, value = (
            out.reshape(f"{name}_heads", dense(y, name), [1, count, HEADS, DEPTH])
            for name in (f"{layer}/query", f"{layer}/key", f"{layer}/value")
        )
        ring = out.constant(f"{layer}/cache_length", [rings[i]])
        slot = out.plain("FLOOR_MOD", f"{layer}/slot", first, ring)
        joining = table("ConcatenationOptions")
        start = out.add("CONCATENATION", f"{layer}/start", [zero, slot, zero, zero], [4], joining)
        for port, entries in ((f"kv_cache_k_{i}", key), (f"kv_cache_v_{i}", value)):
            cache = out.input(port, [1, CACHE, HEADS, DEPTH])
            results[port] = out.plain("DYNAMIC_UPDATE_SLICE", f"new_{port}", cache, entries, start)
        operands = [query, results[f"kv_cache_k_{i}"], results[f"kv_cache_v_{i}"], mask]
        y = out.composite("odml.scaled_dot_product_attention", f"{layer}/attention", operands)
        y = dense(out.reshape(f"{layer}/joined", y, [1, count, WIDTH]), f"{layer}/out")
        x = out.plain("ADD", f"{layer}/attended", x, y)
        y = dense(norm(x, f"{layer}/feed_norm"), f"{layer}/up", schema.ActivationFunctionType.RELU)
        x = out.plain("ADD", f"{layer}/fed", x, dense(y, f"{layer}/down"))
    results["logits"] = dense(norm(x, "head_norm"), "head")
    out.graph.outputs = list(results.values())
    taken = {out.graph.tensors[each].name: each for each in out.graph.inputs}
    inputs, outputs = (
        [table("TensorMap", name=name, tensorIndex=each) for name, each in ports.items()]
        for ports in (taken, results)
    )
    out.model.signatureDefs.append(
        table(
            "SignatureDef",
            signatureKey=out.graph.name,
            subgraphIndex=out.index,
            inputs=inputs,
            outputs=outputs,
        )
    )


def flat_model(weights: Weights, rings: list[int]) -> bytes:
    model = table("Model", version=3, description="A tiny language model that tells stories")
    model.subgraphs, model.operatorCodes, model.signatureDefs = [], [], []
    model.buffers = [table("Buffer")]
    decode, prefill = Writer(model, "decode"), Writer(model, f"prefill_{PREFILL}")
    add_signature(decode, weights, 1, rings)
    add_signature(prefill, weights, PREFILL, rings)
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def bundle(tokenizer: bytes, model: bytes) -> bytes:
    alignment, text_tag, sentencepiece_type, model_type = 16384, 9, 4, 3
    builder = flatbuffers.Builder()

    def listing(tables: list[int]) -> int:
        builder.StartVector(4, len(tables), 4)
        for each in reversed(tables):
            builder.PrependUOffsetTRelative(each)
        return int(builder.EndVector())

    def holding(links: dict[int, int], **numbers: dict[int, int]) -> int:
        builder.StartObject(4)
        for slot, link in links.items():
            builder.PrependUOffsetTRelativeSlot(slot, link, 0)
        for kind, values in numbers.items():
            for slot, value in values.items():
                getattr(builder, f"Prepend{kind}Slot")(slot, value, 0)
        return int(builder.EndObject())

    role = holding({0: builder.CreateString("tf_lite_prefill_decode")})
    named = holding({0: builder.CreateString("model_type"), 2: role}, Uint8={1: text_tag})
    body, sections = b"", []
    for content, kind in ((tokenizer, sentencepiece_type), (model, model_type)):
        keys = [named] if kind == model_type else []
        body += bytes(-len(body) % alignment)
        places = {1: alignment + len(body), 2: alignment + len(body) + len(content)}
        sections.append(holding({0: listing(keys)}, Uint64=places, Uint8={3: kind}))
        body += content
    builder.Finish(holding({0: holding({0: listing([])}), 1: holding({0: listing(sections)})}))
    header = bytes(builder.Output())
    start = b"LITERTLM" + struct.pack("<IIIIQ", 1, 0, 0, 0, 32 + len(header))
    return (start + header).ljust(alignment, b"\0") + body


def continued(model: bytes, prompt: list[int], steps: int) -> list[int]:
    """By TFLite's reference kernels, one token at a time."""
    kernels = tf.lite.experimental.OpResolverType.BUILTIN_REF
    interpreter = tf.lite.Interpreter(model_content=model, experimental_op_resolver_type=kernels)
    decode = interpreter.get_signature_runner("decode")
    names = [f"kv_cache_{kind}_{i}" for kind in "kv" for i in range(LAYERS)]
    caches = dict.fromkeys(names, np.zeros((1, CACHE, HEADS, DEPTH), np.float32))
    tokens = list(prompt)
    for position in range(len(prompt) + steps - 1):
        mask = np.where(np.arange(CACHE) <= position, 0, HIDDEN_SCORE).astype(np.float32)
        caches = decode(
            tokens=np.array([[tokens[position]]], np.int32),
            input_pos=np.array([position], np.int32),
            mask=mask.reshape(1, 1, 1, CACHE),
            **caches,
        )
        logits = caches.pop("logits")
        if position + 1 == len(tokens):
            tokens.append(int(logits.argmax()))
    return tokens[len(prompt) :]


def main() -> None:
    tf.keras.utils.set_random_seed(0)
    chance = random.Random(0)
    tokenizer, stories, prompt = tokenize([story(chance) for _ in range(8000)])
    weights = train(stories)
    expected = {"prompt": prompt}
    for name, rings in (("stories", [CACHE, CACHE]), ("stories_broken", [16, CACHE])):
        model = flat_model(weights, rings)
        (FOLDER / f"{name}.litertlm").write_bytes(bundle(tokenizer, model))
        expected[name] = continued(model, prompt, 28)
    (FOLDER / "expected_stories.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    main()
