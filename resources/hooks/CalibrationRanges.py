"""Records each tensor's range over all runs, for calibration."""

import json
from pathlib import Path

import circlescope as cs
import numpy as np

RESULT = Path("ranges.json")

ranges: dict[str, dict[str, float]] = {}


@cs.after
def record(op: cs.RunningOperator) -> None:
    for tensor in op.inputs + op.outputs:
        if tensor.is_constant or tensor.real.dtype.kind != "f":
            continue
        values = tensor.real
        finite = values[np.isfinite(values)]
        if finite.size == 0:
            continue
        name = tensor.name or f"subgraph {tensor.subgraph} tensor {tensor.index}"
        seen = ranges.setdefault(name, {"min": np.inf, "max": -np.inf})
        seen["min"] = min(seen["min"], float(finite.min()))
        seen["max"] = max(seen["max"], float(finite.max()))
        if tensor in op.outputs[:1]:
            op.publish("range", seen["max"] - seen["min"])


@cs.on_run_end
def write() -> None:
    RESULT.write_text(json.dumps(ranges, indent=1))
    print(f"Wrote {len(ranges)} ranges to {RESULT.resolve()}")
