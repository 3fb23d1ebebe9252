"""An open model: its files and its part in the window, on top of all the rest."""

import os
from collections.abc import Iterable
from typing import Literal

import _circlescope
from _circlescope import Error

from ._analysis import Analysis
from ._arrays import value_of
from ._device import Device
from ._diagnosis import Diagnosis
from ._diff import Diff, parse_diff
from ._display import model_html
from ._editing import Editing
from ._generating import Generating
from ._graph import Operator, Part, Subgraph, Tensor
from ._opened import Path
from ._quantizing import Quantizing
from ._rendering import render_with_program


class Model(Quantizing, Generating, Editing, Analysis, Diagnosis, Device):
    """An open model. `load` gives one, and in the window's console `model` is the one shown.

    An edit makes a new version of the graph. Operators and tensors of an earlier version keep
    their descriptions and their weights, and have no other values.
    """

    def __repr__(self) -> str:
        try:
            return f"<Model {self.path!r} with {len(self.operators)} operators>"
        except Error as error:
            return f"<Model: {error}>"

    def _repr_html_(self) -> str:
        return model_html(self, self.path)

    def diff(self, other: "Model | Path") -> Diff:
        """What another model has otherwise than this one. Neither is run."""
        after = other if isinstance(other, Model) else load(other)
        text = _circlescope.diff(self._session.model(), after._session.model())
        return parse_diff(text, self.subgraphs, after.subgraphs)

    # Files

    @property
    def path(self) -> str:
        """The file that it was last loaded from or saved to."""
        return self._session.path()

    def reload(self) -> None:
        """Reads the file again, and drops the edits."""
        self._session.reload()

    def save(self, path: Path, *, origins: bool = True, overwrite: bool = False) -> None:
        """Writes the model, in the format that the extension picks: .circle or .tflite.

        Without `origins`, ONE's origin tables are left out. An original that holds what the saved
        file would not is replaced only with `overwrite`.
        """
        self._session.save(os.fsencode(path), origins, overwrite)

    def save_workspace(self, path: Path) -> None:
        """Writes a .circlescope file, which `open_workspace` and the window open."""
        self._session.save_workspace(os.fsencode(path))

    def extract(self, first: Operator, last: Operator, path: Path) -> None:
        """Writes the operators on any path from one to the other as a model that runs.

        The values of its inputs go beside "part.tflite" as "part.inputs.npz".
        """
        places = *self._place(first, Operator), *self._place(last, Operator)
        self._session.extract(*places, os.fsencode(path))

    def cut_out(self, part: Iterable[Operator] | Subgraph | str, path: Path) -> None:
        """Like `extract`, for a list of operators, a whole subgraph or the key of a signature."""
        if isinstance(part, str):
            if part not in self.signatures:
                raise Error(f"there is no signature {part!r}, but {', '.join(self.signatures)}")
            part = self.subgraphs[self.signatures[part].subgraph]
        if not isinstance(part, Subgraph):
            self._session.cut_out(*self._places(part), os.fsencode(path))
        elif part in self.subgraphs:
            self._session.cut_out(part.index, None, os.fsencode(path))
        else:
            raise Error(f"{part!r} belongs to another model, or to another version of this one")

    def render(
        self,
        path: Path,
        *,
        subgraph: int = 0,
        direction: Literal["down", "right"] = "down",
        theme: Literal["light", "dark"] = "light",
        groups: Literal["folded", "unfolded"] | None = None,
        names: bool = False,
        options: bool = False,
    ) -> None:
        """Draws this version as .png, .svg or .pdf, with the options of `circlescope render`."""
        flags = [f"--subgraph={subgraph}", f"--direction={direction}", f"--theme={theme}"]
        flags += [f"--groups={groups}"] if groups else []
        flags += [flag for flag, is_on in [("--names", names), ("--options", options)] if is_on]
        render_with_program(self._session, path, flags)

    def close(self) -> None:
        """Frees the model and its run. Arrays taken from it stay valid."""
        self._session.close()
        self._subgraphs = []

    # The window

    @property
    def selection(self) -> Operator | Tensor | None:
        """What is selected in the window: an operator if there is one, else a tensor."""
        subgraph, operator, tensor = self._session.selection()
        if operator >= 0:
            return self.subgraphs[subgraph].operators[operator]
        return None if tensor < 0 else self.subgraphs[subgraph].tensors[tensor]

    def select(self, part: Operator | Tensor) -> None:
        """Selects it in the window, and scrolls there."""
        self._session.select(*self._place(part, Part), isinstance(part, Tensor))

    @property
    def pinned(self) -> list[Tensor]:
        """The tensors that the window keeps in view."""
        subgraphs = self.subgraphs
        return [subgraphs[subgraph].tensors[index] for subgraph, index in self._session.pins()]

    def pin(self, tensor: Tensor, is_pinned: bool = True) -> None:
        """Adds it to `pinned`, or removes it."""
        self._session.set_pinned(*self._place(tensor, Tensor), is_pinned)

    def show(self, data: object, name: str = "") -> None:
        """Shows an array or a tensor in the window's tensor view. Elsewhere it does nothing."""
        if isinstance(data, Tensor):
            self._session.show(name or data.name, data._value())
        else:
            self._session.show(name or "array", value_of(data))


def new(format: Literal["tflite", "circle"] = "tflite") -> Model:
    """A model with nothing in it, for `Model.edit` to fill."""
    session = _circlescope.Session()
    session.open_empty(format)
    return Model(session)


def load(path: Path | bytes | bytearray | memoryview, *, signature: str = "") -> Model:
    """Opens a .circle or .tflite file, or its bytes.

    Runs start in subgraph 0, or in that of `signature`.
    """
    session = _circlescope.Session()
    # A path may be given as bytes too. It has no NUL, and every model has.
    if isinstance(path, bytearray | memoryview) or (isinstance(path, bytes) and b"\0" in path):
        session.open_bytes(bytes(path))
    else:
        session.open(os.fsencode(path))
    if signature:
        session.set_signature(signature)
    return Model(session)


def open_workspace(path: Path, *, run_python: bool = False) -> Model:
    """Opens a .circlescope file. Its script and its conditions run only with `run_python`."""
    session = _circlescope.Session()
    session.open_workspace(os.fsencode(path), run_python)
    return Model(session)
