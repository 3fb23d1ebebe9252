"""Language models, on the examples that make_stories.py writes."""

import json
import struct
from pathlib import Path

import numpy as np
import pytest
from examples import EXAMPLES, F32
from python_module import as_json, cs

STORIES = EXAMPLES / "stories.litertlm"
BROKEN = EXAMPLES / "stories_broken.litertlm"
EXPECTED = json.loads((EXAMPLES / "expected_stories.json").read_text())
PROMPT = "The fox found a red kite"
TOKENS = ",".join(map(str, EXPECTED["prompt"]))
STEPS = len(EXPECTED["stories"])
TEXT = " ".join(
    f"The {finder} found a {colour} {thing} by the {place}. It ran to show it to the goat, but the "
    f"goat was asleep. So the {finder} kept the {colour} {thing} and went back to the {place}."
    for finder, colour, thing, place in [
        ("owl", "blue", "hat", "barn"),
        ("cat", "green", "cup", "hill"),
        ("duck", "white", "key", "lake"),
        ("bear", "black", "boat", "road"),
    ]
)


@pytest.mark.parametrize("model", [STORIES, BROKEN])
@pytest.mark.parametrize("prompt", [("--prompt", PROMPT), ("--tokens", TOKENS)])
def test_it_adds_the_tokens_that_tflite_does(cli, model, prompt):
    result = cli.json("generate", model, *prompt, "--steps", STEPS)
    assert (result["prompt"], result["tokens"]) == (EXPECTED["prompt"], EXPECTED[model.stem])
    assert [turn["signature"] for turn in result["turns"]] == ["prefill_8"] + ["decode"] * STEPS
    assert as_json(cs.load(model).generate(PROMPT, steps=STEPS)) == result


def test_it_prints_the_text_and_ends_with_the_story(cli):
    done = cli("generate", STORIES, "--prompt", PROMPT, "--steps", 60, "--top", 2)
    assert done.stdout.startswith("after token 6: ' by' (")
    assert done.stdout.splitlines()[-1].startswith(PROMPT + " by the")
    assert "ends its text" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((STORIES, "--prompt", TEXT), "and the cache holds only 64"),
        ((STORIES, "--tokens", "1,160"), "token 1 of the prompt is 160, which is outside"),
        ((STORIES, "--tokens", "1,two"), "'two' is not the number of a token"),
        ((STORIES, "--tokens", "1", "--wire", "mask=nothing"), "'mask' cannot be paired"),
        ((STORIES, "--tokens", "1", "--wire", "masks=@mask"), "no input 'masks' to wire"),
        ((STORIES, "--tokens", "1", "--logits", "kv_cache_k_0"), "not a row for each token"),
        ((STORIES, "--prompt", "a", "--tokenizer", F32), "not a SentencePiece model"),
        ((f"{STORIES}#tokenizer", "--tokens", "1"), "it holds tokenizer (a SentencePiece"),
        ((F32, "--tokens", "1"), "cannot be paired"),
    ],
)
def test_what_cannot_be_generated_says_why(cli, arguments, message):
    assert message in cli.error("generate", *arguments)


@pytest.mark.parametrize(
    "arguments",
    [
        ("generate", STORIES),
        ("generate", STORIES, "--tokens", 1, "--prompt", "a"),
        ("evaluate", STORIES, "--steps", 3),
        ("evaluate", STORIES, "--tokens", 1, "--input", "random"),
    ],
)
def test_options_that_do_not_go_together(cli, arguments):
    cli(*arguments, status=2)


def test_an_edited_model_goes_back_into_its_bundle(cli):
    Path("own.litertlm").write_bytes(BROKEN.read_bytes())
    model = cs.load("own.litertlm")
    with model.edit() as edit:
        edit.set_weights(model.tensor("layer_0/cache_length"), [64])
    model.save("own.litertlm")
    mended = cli.json("generate", "own.litertlm", "--prompt", PROMPT, "--steps", STEPS)
    assert mended["tokens"] == EXPECTED["stories"]
    saved = Path("own.litertlm").read_bytes()
    start = saved.index(b"TFL3") - 4
    assert start % 16384 == 0
    assert struct.pack("<Q", len(saved)) in saved[:16384]
    assert saved[16384:start] == BROKEN.read_bytes()[16384:start]
    assert list(cli.json("info", "own.litertlm")["bundle"]) == [
        "tokenizer",
        "tf_lite_prefill_decode",
    ]


def test_inputs_take_wildcards_and_a_default(cli):
    given = ["--input", "*=const:0", "--input", "kv_cache_?_1=const:2", "--input", "tokens=const:5"]
    cli("run", STORIES, *given, "--output", "out.npz")
    outputs = cli.arrays("out.npz")
    assert (outputs["new_kv_cache_k_0"][0, 1:] == 0).all()
    assert (outputs["new_kv_cache_v_1"][0, 1:] == 2).all()
    assert "no input is left for 'cache*'" in cli.error("run", STORIES, "--input", "cache*=random")


def test_composites_go_by_their_names(cli):
    assert "odml.rms_norm: 10 " in cli("info", STORIES).stdout
    assert cli.json("info", STORIES)["operators"]["STABLEHLO_COMPOSITE"] == 14
    model = cs.load(STORIES)
    assert len(model.find("op:odml.rms_norm")) == 10
    seen = []
    model.attach(cs.after("odml.rms_norm")(lambda op: seen.append((op.position, op.token))))
    model.generate([1, 21, 74], steps=1)
    assert seen == [(1, 21)] * 5 + [(2, 74)] * 5


def test_python_steps_by_tokens():
    model = cs.load(STORIES)
    model.set_prompt(PROMPT, steps=8)
    model.add_breakpoint("FULLY_CONNECTED", "position == 9 and op.name == 'head'")
    model.start()
    model.resume()
    assert model.generation.tokens == EXPECTED["stories"][:4]
    assert model.go_to_token(7).index == 0
    assert model.generation.tokens == EXPECTED["stories"][:1]
    assert np.flatnonzero(model.caches["kv_cache_k_0"][0].any(axis=(1, 2))).max() == 7
    shares = model.attention(1)[:, :7]
    np.testing.assert_allclose(np.tril(shares).sum(axis=2), 1, rtol=1e-5)


def log_probabilities(path, tokens):
    """Of the next token at each position, by plain runs of the decode signature."""
    model = cs.load(path)
    names = [f"kv_cache_{kind}_{layer}" for kind in "kv" for layer in (0, 1)]
    state = dict.fromkeys(names, np.zeros((1, 64, 4, 16), np.float32))
    rows = []
    for position, token in enumerate(tokens):
        mask = np.where(np.arange(64) <= position, 0, -1e30).astype(np.float32).reshape(1, 1, 1, 64)
        state = model.run({"tokens": [[token]], "input_pos": [position], "mask": mask, **state})
        logits = state.pop("logits").ravel().astype(float)
        rows.append(logits - np.logaddexp.reduce(logits))
    return np.array(rows)


def test_scores_by_position_follow_their_formulas(cli):
    result = cli.json("evaluate", BROKEN, STORIES, "--prompt", PROMPT, "--steps", STEPS)
    scores = result["tokens"]
    tokens = EXPECTED["prompt"] + EXPECTED["stories"]
    assert scores["tokens"] == tokens
    own, theirs = (log_probabilities(path, tokens[:-1]) for path in (BROKEN, STORIES))
    divergences = (np.exp(theirs) * (theirs - own)).sum(axis=1)
    np.testing.assert_allclose([each["kl"] for each in scores["positions"]], divergences, atol=1e-6)
    surprise = -own[np.arange(len(own)), tokens[1:]].mean()
    assert scores["perplexity"] == pytest.approx(np.exp(surprise))
    differs = np.flatnonzero(own.argmax(axis=1) != theirs.argmax(axis=1))
    assert (scores["first_divergence"], result["changed"]) == (differs[0], list(differs))
    assert scores["top1_agreement"] == pytest.approx(1 - len(differs) / len(own))
    gated = ["--prompt", PROMPT, "--steps", STEPS, "--max-drop", "1%"]
    cli("evaluate", BROKEN, STORIES, *gated, status=3)
    cli("evaluate", STORIES, STORIES, *gated)


def test_the_planted_fault_is_found_before_it_shows(cli):
    arguments = ["--prompt", PROMPT, "--steps", STEPS]
    found = json.loads(cli("compare", BROKEN, STORIES, *arguments, "--json", status=3).stdout)
    assert cs.load(BROKEN).operators[found["culprit"]].name == "layer_0/slot"
    assert found["shown_token"] == 16 < found["tokens"]["first_divergence"]
    assert cli.json("compare", STORIES, STORIES, *arguments)["outcome"] == "rounding"


def test_blocks_of_four_bits_keep_the_story(cli):
    result = cli.json(
        "quantize", STORIES, "q.litertlm", "--prompt", TEXT, "--save-recipe", "r.json"
    )
    plain, compensated, raised = result["steps"]
    assert plain["score_db"] + 1 < compensated["score_db"] < raised["score_db"]
    assert Path("q.litertlm").stat().st_size < STORIES.stat().st_size / 2
    products = [op for op in cs.load("q.litertlm").operators if op.opcode == "FULLY_CONNECTED"]
    dtypes = {op.name: op.inputs[1].dtype for op in products}
    assert set(dtypes.values()) == {"int4", "int8"}
    assert list(dtypes.values()).count("int8") == len(result["recipe"]["holds"])
    small = cs.load("q.litertlm")
    small.set_prompt(PROMPT, steps=STEPS)
    compared = small.compare(STORIES)
    assert compared.culprit is None
    assert compared.tokens.mean_kl < 0.01

    cli("quantize", STORIES, "again.litertlm", "--prompt", TEXT, "--recipe", "r.json")
    assert Path("again.litertlm").read_bytes() == Path("q.litertlm").read_bytes()


def test_python_calibrates_blocks_on_the_prompt(cli):
    cli("quantize", STORIES, "command.litertlm", "--prompt", TEXT)
    model = cs.load(STORIES)
    model.set_prompt(TEXT)
    model.quantize(recipe="block4")
    model.save("python.litertlm")
    assert Path("python.litertlm").read_bytes() == Path("command.litertlm").read_bytes()


def test_a_workspace_keeps_the_prompt_and_its_breakpoint(cli):
    model = cs.load(STORIES)
    model.set_prompt(PROMPT, steps=5, prefill="none", wires={"mask": "@mask"})
    model.add_breakpoint(token=8)
    model.save_workspace("story.circlescope")
    again = cs.open_workspace("story.circlescope")
    again.resume()
    assert again.pause_message == "Before token 8"
    assert len(again.generation.turns) == 8
