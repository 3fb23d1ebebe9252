"""Exporting a model as source for TFLite Micro."""

import re
from pathlib import Path

import numpy as np
import pytest
from examples import EXPECTED, F32, INT8, SAMPLES, assert_close
from python_module import cs

FILES = ["net.cc", "net.h", "net_check.cc"]


def array_in(path, name):
    (numbers,) = re.findall(name + r"\[\w*\] = \{(.*?)\}", Path(path).read_text(), re.S)
    return bytes(int(number, 16) for number in numbers.replace(",", " ").split())


def test_the_array_is_the_model_and_the_self_test_has_tflites_answer(cli):
    cli("export", INT8, "-o", "net.cc", "--input", SAMPLES[3])
    expected = EXPECTED["int8"][3].tobytes()
    assert array_in("net_check.cc", "kOutput0") == expected
    assert cli.probabilities("net.cc", "--input", SAMPLES[3]).tobytes() == expected
    assert f"kDataSize = {len(array_in('net.cc', 'kData'))};" in Path("net.h").read_text()
    assert "{kOutput0, 10, 0.00f}" in Path("net_check.cc").read_text()


def test_floats_must_agree_in_half_of_their_digits(cli):
    cli("export", F32, "-o", "net.cc", "--input", SAMPLES[3])
    expected = EXPECTED["f32"][3].ravel()
    assert array_in("net_check.cc", "kInput0") == np.load(SAMPLES[3]).tobytes()
    assert_close(np.frombuffer(array_in("net_check.cc", "kOutput0"), np.float32), expected)
    (tolerance,) = re.findall(r"\{kOutput0, 40, (.*)f\}", Path("net_check.cc").read_text())
    assert float(tolerance) == pytest.approx(expected.max() * 2**-11.5, rel=0.01)


def test_the_resolver_has_exactly_the_models_operators(cli):
    cli("export", INT8, "-o", "net.cc")
    calls = re.findall(r"resolver\.Add(\w+)", Path("net.cc").read_text())
    assert calls == [
        "Add",
        "AveragePool2D",
        "Conv2D",
        "FullyConnected",
        "MaxPool2D",
        "Reshape",
        "Softmax",
    ]
    assert f"MicroMutableOpResolver<{len(calls)}>" in Path("net.h").read_text()


def test_names_stay_text(cli):
    model = cs.load(INT8)
    model.rename(model.outputs[0], 'a\n#error "*/ ??/ @DATA@ é\\')
    model.export_firmware("net.cc")
    header = Path("net.h").read_text()
    assert r'// Output 0: "a\012#error \042\052/ \077\077/ @DATA@ \303\251\134" int8' in header
    assert all("#error" not in Path(name).read_text() for name in ["net.cc", "net_check.cc"])


@pytest.mark.parametrize(("stem", "name"), [("int", "int_model"), ("8 bit-", "net8_bit_model")])
def test_any_file_name_gives_a_namespace(cli, stem, name):
    cli("export", INT8, "-o", f"{stem}.cpp")
    assert f"namespace {name} {{" in Path(f"{stem}_check.cpp").read_text()


def test_python_writes_what_the_command_line_does_and_may_replace_it(cli):
    cli("export", INT8, "-o", "net.cc", "--input", SAMPLES[3])
    expected = [Path(name).read_text() for name in FILES]
    cli("export", F32, "-o", "net.cc")
    model = cs.load(INT8)
    model.set_inputs(SAMPLES[3])
    model.export_firmware("net.cc")
    assert [Path(name).read_text() for name in FILES] == expected


def test_nothing_is_written_over_the_users_code_or_for_a_model_that_cannot_run(cli, no_kernel):
    assert "Absent" in cli.error("export", no_kernel, "-o", "net.cc")
    assert ".cc" in cli.error("export", INT8, "-o", "net.c")
    Path("net.h").write_text("int mine;")
    assert "net.h: not replaced" in cli.error("export", INT8, "-o", "net.cc")
    assert {path.name: path.read_text() for path in Path().glob("net*")} == {"net.h": "int mine;"}
