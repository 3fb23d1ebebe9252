"""Reading the times that TFLite Micro's profiler and TFLite's benchmark_model print."""

from pathlib import Path

import pytest
from examples import INT8, LAYERS, MATMUL, TYPES, micro_log
from python_module import as_json, cs

TICKS = [1000 * (index + 1) for index in range(len(TYPES))]
LOG = micro_log(TICKS)
CSV = '"Event","Tag","Ticks"\n' + "".join(f"{i},{TYPES[i]},{TICKS[i]}\n" for i in range(len(TYPES)))
RULE = "=" * 30


def read(cli, text, model=INT8):
    Path("device.log").write_bytes(text.encode())
    return cli.json("profile", model, "device.log")


def refusal(cli, text, model=INT8):
    Path("device.log").write_text(text)
    return cli.error("profile", model, "device.log")


def times(profile):
    return [row["time"] for row in sorted(profile["operators"], key=lambda row: row["operator"])]


def before_each_line(prefix, text):
    return "".join(prefix + line for line in text.splitlines(keepends=True))


@pytest.mark.parametrize(
    "text",
    [
        LOG,
        CSV,
        LOG + CSV,
        "\ufeff" + CSV.replace("\n", "\r\n"),
        "boot\0\n" + before_each_line("12:34:56.789 -> ", LOG) + "done\n",
        before_each_line("\x1b[0;32mI (301) nn: ", CSV).replace("\n", "\x1b[0m\n"),
        "Invoke took 99999 ticks (0 ms).\n" + LOG,
    ],
)
def test_the_forms_of_tflite_micro(cli, text):
    profile = read(cli, text)
    assert (profile["unit"], times(profile), profile["total"]) == ("ticks", TICKS, sum(TICKS))
    assert profile["operators"][0]["name"] == "probabilities"


def test_inferences_are_averaged_without_those_that_are_cut(cli):
    cut = micro_log([9] * len(TYPES)).splitlines(keepends=True)
    text = "".join(cut[4:]) + LOG + micro_log([3 * ticks for ticks in TICKS]) + "".join(cut[:5])
    profile = read(cli, text)
    assert times(profile) == [2 * ticks for ticks in TICKS]
    assert len(profile["notices"]) == 3


def test_ticks_become_seconds_only_where_the_log_tells_their_rate(cli):
    exact = read(cli, micro_log(TICKS, rate=32768))
    assert exact["unit"] == "seconds"
    assert times(exact) == pytest.approx([ticks / 32768 for ticks in TICKS], rel=0.01)
    assert read(cli, micro_log(TICKS, rate=7_000_000))["unit"] == "ticks"
    assert read(cli, micro_log(TICKS, rate=1))["unit"] == "ticks"


def row(kind, milliseconds, name):
    cells = [kind.rjust(24), "7.000", f"{milliseconds:.3f}", "1.000%", "2.000%", "0.000", "1", name]
    return "\t" + "\t".join(cells) + "\n"


def benchmark(rows):
    start = row("AllocateTensors", 5, "AllocateTensors/0") + row("Other", 5, "Other/0")
    return (
        f"Profiling Info for Benchmark Initialization:\n{RULE} Run Order {RULE}\n{start}\n"
        f"Operator-wise Profiling Info for Regular Benchmark Runs:\n{RULE} Run Order {RULE}\n"
        "\t[node type]\t[first]\t[avg ms]\t[%]\t[cdf%]\t[mem KB]\t[times called]\t[Name]\n"
        f"{''.join(rows)}\n{RULE} Top by Computation Time {RULE}\n{rows[0]}"
    )


ROWS = [row(TYPES[i], i + 1, f"[{LAYERS[i]}]:{i}") for i in range(len(TYPES))]
BENCHMARK = benchmark(ROWS)


@pytest.mark.parametrize(
    "text",
    [
        BENCHMARK,
        BENCHMARK.expandtabs(),
        BENCHMARK.replace("\n\t", "\n").replace("\t", ", "),
        before_each_line("05-31 10:31:13.022 21767 21767 I tflite  : ", BENCHMARK),
        # Early versions have a start time and no index.
        benchmark([each.replace("\t7", "\t0.500\t7", 1).split(":")[0] + "\n" for each in ROWS]),
    ],
)
def test_the_forms_of_benchmark_model(cli, text):
    profile = read(cli, text)
    assert (profile["unit"], profile["unplaced"], profile["notices"]) == ("seconds", 0, [])
    assert times(profile) == pytest.approx([(i + 1) / 1000 for i in range(len(TYPES))])


def test_a_delegates_time_goes_to_no_operator(cli):
    delegated = [
        row("TfLiteXNNPackDelegate", 30, "[head/logits]:13"),
        row("Convolution (NHWC, QC8) IGEMM", 10, "Delegate/Convolution (NHWC, QC8) IGEMM:0"),
    ]
    profile = read(cli, benchmark([*delegated, ROWS[12]]))
    assert [*times(profile), profile["unplaced"]] == pytest.approx([0.013, 0.04])
    assert "--use_xnnpack=false" in profile["notices"][0]
    assert "--use_xnnpack=false" in refusal(cli, benchmark(delegated))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (LOG.replace("ADD", "MUL"), "line 4 has MUL, where this model goes on with operator 3"),
        (LOG + "CONV_2D took 1 ticks (0 ms).\n", "another model, or cut short"),
        (LOG[: LOG.index("SOFTMAX")], "another model, or cut short"),
        (BENCHMARK.replace("block1/add", "sum"), "ADD [sum], where this model has operator 3"),
        (BENCHMARK.replace("SOFTMAX", "LOGISTIC"), "another model"),
        (benchmark([*ROWS, row("NEG", 1, "[y]:13")]), "NEG [y], which this model lacks"),
        (benchmark(ROWS[:-1]), "no time for operator 12"),
        (micro_log([0] * len(TYPES)), "no timer"),
        ('"Unique Tag","Total ticks across all events with that tag."\nADD, 5\n', "LogCsv"),
        ("Inference timings in us: Init: 855\n", "--enable_op_profiling"),
        ("", "no times"),
    ],
)
def test_a_log_that_does_not_fit_says_why(cli, text, cause):
    message = refusal(cli, text)
    assert "device.log: " in message
    assert cause in message


def test_python_gives_what_the_command_line_does(cli):
    expected = read(cli, LOG)
    model = cs.load(INT8)
    assert as_json(model.load_profile("device.log")) == expected
    assert list(model.metric("Device ticks").values()) == TICKS
    with pytest.raises(cs.Error, match="another model"):
        cs.load(MATMUL).load_profile("device.log")
