"""Source for a device's firmware, and the times that come back from it."""

import os
from dataclasses import dataclass, field
from typing import Literal

from ._graph import Operator
from ._opened import Opened, Path
from ._results import parse


@dataclass(frozen=True)
class OperatorTime:
    """What an operator took in one inference, without the subgraphs that it calls."""

    subgraph: int
    operator: Operator
    type: str
    name: str
    time: float


@dataclass(frozen=True)
class DeviceProfile:
    """A device's times, as `circlescope profile --json` has them."""

    profiler: Literal["micro", "benchmark_model"]
    unit: Literal["seconds", "ticks"]
    total: float
    unplaced: float
    """The part of the total that no operator has, such as a delegate's work."""
    operators: list[OperatorTime] = field(repr=False)
    """Slowest first."""
    notices: list[str]


class Device(Opened):
    def export_firmware(self, path: Path) -> None:
        """Writes this version as C++ source for TFLite Micro, with a self-test on the current
        input. Beside "net.cc" go "net.h" and "net_check.cc".
        """
        self._session.export_firmware(os.fsencode(path))

    def load_profile(self, path: Path) -> DeviceProfile:
        """Reads what TFLite Micro's profiler or TFLite's benchmark_model printed. The times also
        become the metric "Device time" or "Device ticks", which the window shows.
        """
        return parse(DeviceProfile, self._session.load_profile(os.fsencode(path)), self.subgraphs)
