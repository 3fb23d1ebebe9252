import json
from pathlib import Path

import h5py
import numpy as np
import pytest
from examples import EXPECTED, F32, INT8, ROOT, SAMPLES, assert_close

SCRIPT = """
import numpy as np
class Probe:
    def StartAnalysis(self, args):
        self.path, self.results = args, []
        print("start")
    def StartNetworkExecution(self, inputs):
        print("record")
    def EndNetworkExecution(self, outputs):
        self.results.append(outputs[0]["data"])
    def EndAnalysis(self):
        np.save(self.path, self.results)
        print("end")
"""


def analyze(model, records=None, is_raw=False, script="Probe.py"):
    Path("Probe.py").write_text(SCRIPT)
    flags = ["analyze", "--input_model", model, "--analysis", script, "--analysis_args", "a b.npy"]
    if records is None:
        return flags
    with h5py.File("in.h5", "w") as file:
        for number, array in enumerate(records):
            file[f"value/{number}/0"] = array.ravel().view(np.uint8) if is_raw else array
        if is_raw:
            file["value"].attrs["rawData"] = "1"
    return [*flags, "--input_data", "in.h5"]


@pytest.mark.parametrize("is_raw", [False, True])
def test_records_run_in_order_between_dalgonas_lines(cli, is_raw):
    digits = [*range(10), 3, 1]
    done = cli(*analyze(F32, [np.load(SAMPLES[digit]) for digit in digits], is_raw))
    middle = "".join(f"Running {number}'th data\nrecord\n" for number in range(12))
    assert done.stdout == f"start\n{middle}Finished executing 12'th data\nend\n"
    assert_close(np.load("a b.npy"), EXPECTED["f32"][digits])


def test_without_data_one_random_record_runs(cli):
    assert cli(*analyze(INT8)).stdout == "start\nrecord\nFinished executing a random input\nend\n"


@pytest.mark.parametrize("text", ["", "--size 3 -v", "[a,b]", "größe=1"])
def test_the_arguments_arrive_untouched(cli, text):
    Path("Echo.py").write_text("class Echo:\n  def StartAnalysis(self, args): print(repr(args))")
    done = cli("analyze", "--input_model", F32, "--analysis", "Echo.py", "--analysis_args", text)
    assert done.stdout.startswith(f"{text!r}\n")


def test_a_record_that_does_not_fit_is_named(cli):
    message = cli.error(*analyze(F32, [np.load(SAMPLES[0]), np.zeros(3, np.float32)]))
    assert "in.h5: record 1" in message
    assert "float32[3]" in message


def test_a_failing_hook_gives_its_traceback_and_status_1(cli):
    Path("Faulty.py").write_text("class Faulty:\n  def AddPost(self, *_): raise SystemExit('no')")
    message = cli.error(*analyze(F32, script="Faulty.py"))
    assert 'Faulty.py", line 2, in AddPost' in message
    assert message.endswith("SystemExit: no\n")


def test_the_calibration_template_covers_every_record(cli):
    records = [np.load(SAMPLES[1]) - 3, np.load(SAMPLES[2]) * 2]
    cli(*analyze(F32, records, script=ROOT / "resources/hooks/CalibrationRanges.py"))
    ranges = list(json.loads(Path("ranges.json").read_text()).values())
    assert ranges[0] == {"min": np.min(records), "max": np.max(records)}
    assert len(ranges) == 14
