"""Makes the copy of this package inside the program importable.

The program runs this file first and on its own, so it imports nothing from the package.
"""

import os
import site
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType


class EmbeddedPackage:
    """A finder and loader, written without `importlib.abc`, which is slow to import."""

    def __init__(self, sources: dict[str, str]) -> None:
        self._sources = {
            f"circlescope.{name}".removesuffix(".__init__"): text for name, text in sources.items()
        }

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in self._sources:
            return None
        return ModuleSpec(name, self, is_package="." not in name)  # type: ignore[arg-type]

    def get_source(self, name: str) -> str:
        return self._sources[name]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        name = module.__name__
        exec(compile(self._sources[name], f"<{name}>", "exec"), vars(module))


def add_virtual_environment() -> None:
    """Puts the active environment's packages before the system's, if they are for this Python."""
    root = os.environ.get("VIRTUAL_ENV")
    folder = os.path.join(
        root or "", "lib", "python{}.{}".format(*sys.version_info), "site-packages"
    )
    if not root or not os.path.isdir(folder):
        return
    known = list(sys.path)
    site.addsitedir(folder)
    system = {*site.getsitepackages(), site.getusersitepackages()}
    first = next((i for i, entry in enumerate(known) if entry in system), len(known))
    sys.path[:] = known[:first] + [p for p in sys.path if p not in known] + known[first:]


def install(sources: dict[str, str]) -> None:
    sys.meta_path.insert(0, EmbeddedPackage(sources))
    add_virtual_environment()
