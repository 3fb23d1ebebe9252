"""An open model: its graph, its run and its edits."""

import os
import sys

import _circlescope
from _circlescope import Error, Value

from ._arrays import Array, value_of
from ._graph import Obstacle, Operator, Part, Signature, Subgraph, Tensor, View
from ._hooks import Hook, require_opcode
from ._running import encode
from ._script import Script

Path = str | os.PathLike[str]


class Model:
    """An open model. `load` gives one, and in the window's console `model` is the one shown.

    A pass makes a new version of the graph. Operators and tensors of an earlier version keep
    their descriptions and their weights, and have no other values.
    """

    def __init__(self, session: _circlescope.Session) -> None:
        self._session = session
        self._subgraphs: list[Subgraph] = []

    def __repr__(self) -> str:
        try:
            return f"<Model {self.path!r} with {len(self.operators)} operators>"
        except Error as error:
            return f"<Model: {error}>"

    @property
    def path(self) -> str:
        """The file that it was last loaded from or saved to."""
        return self._session.path()

    # The graph

    @property
    def subgraphs(self) -> list[Subgraph]:
        """In the file's order."""
        model, session = self._session.model(), self._session
        if not self._subgraphs or not self._subgraphs[0]._view.model.is_same(model):

            def value(subgraph: int, tensor: int) -> Value | None:
                return session.value(subgraph, tensor) if session.is_current(model) else None

            view = View(model, value)
            self._subgraphs = [Subgraph(view, i) for i in range(model.subgraph_count())]
        return self._subgraphs

    @property
    def operators(self) -> list[Operator]:
        """Those of the subgraph that a run starts in, in the file's order."""
        return self._main.operators

    @property
    def inputs(self) -> list[Tensor]:
        """What a run takes."""
        return self._main.inputs

    @property
    def outputs(self) -> list[Tensor]:
        """What a run gives."""
        return self._main.outputs

    @property
    def signatures(self) -> dict[str, Signature]:
        """By key."""
        subgraphs = self.subgraphs

        def ports(subgraph: int, indices: dict[str, int]) -> dict[str, Tensor]:
            return {name: subgraphs[subgraph].tensors[index] for name, index in indices.items()}

        return {
            key: Signature(subgraph, ports(subgraph, inputs), ports(subgraph, outputs))
            for key, subgraph, inputs, outputs in _circlescope.signatures(self._session.model())
        }

    @property
    def quantization(self) -> str:
        """How it is quantized, as `info --json` has it: "float", "dynamic_range", "int8"."""
        return _circlescope.quantization_scheme(self._session.model())

    def obstacles(self, target: str = "tflite") -> list[Obstacle]:
        """What that runtime would refuse or get wrong. A Circle model is judged as converted."""
        found = _circlescope.obstacles(self._session.model(), target)
        subgraphs = self.subgraphs
        return [
            Obstacle(None if index < 0 else subgraphs[subgraph].operators[index], kernels, message)
            for subgraph, index, kernels, message in found
        ]

    def tensor(self, name: str) -> Tensor:
        """The first tensor of that name. Raises KeyError if there is none."""
        for subgraph in [self._main, *self.subgraphs]:
            if name in subgraph._tensors_by_name:
                return subgraph._tensors_by_name[name]
        raise KeyError(f"no tensor is called {name!r}")

    def operator(self, name: str) -> Operator:
        """The operator with an output of that name. Raises KeyError if there is none."""
        producer = self.tensor(name).producer
        if producer is None:
            raise KeyError(f"no operator computes {name!r}")
        return producer

    # The run

    def run(self, *inputs: object) -> list[Array]:
        """Runs from start to end, past breakpoints and pauses, and returns the raw outputs.

        It takes the same inputs as `start`.
        """
        self.start(*inputs)
        while True:
            current = self.resume()
            _, _, message, is_from_hook = self._session.status()
            if is_from_hook and message:
                print(f"note: {message}", file=sys.stderr)
            if current is None:
                return [output.raw for output in self.outputs]

    def start(self, *inputs: object) -> Operator | None:
        """Begins a new run, paused before its first operator, which it returns.

        `inputs` are arrays in the order of `self.inputs`, or else files as for `--input`. Floats
        are quantized for a quantized input, and a missing batch axis is added. Without any, the
        last inputs are used again; at first they are seeded random values.
        """
        files = [os.fsencode(item) for item in inputs if isinstance(item, str | os.PathLike)]
        if files and len(files) < len(inputs):
            raise TypeError("the inputs must be all arrays or all files")
        if files:
            self._session.set_inputs([], files)
        elif inputs:
            self._session.set_inputs([value_of(data) for data in inputs], [])
        self._session.restart()
        return self.current

    def resume(self, until: Operator | None = None) -> Operator | None:
        """Runs to the end, a breakpoint, a hook's pause or the operator `until`.

        Like the steps, it starts a run if there is none, returns `current`, and raises Error if an
        operator or a hook fails. The run then waits before that operator.
        """
        if until is None:
            return self._move("end")
        return self._move("operator", *self._place(until, Operator))

    def step(self) -> Operator | None:
        """Runs one operator, with any subgraphs that it calls."""
        return self._move("over")

    def step_into(self) -> Operator | None:
        """Runs one operator, or enters its subgraph."""
        return self._move("into")

    def step_out(self) -> Operator | None:
        """Runs until the current subgraph is left."""
        return self._move("out")

    def step_back(self) -> Operator | None:
        """Goes back one step. Going forward again calls no hook a second time."""
        return self._move("back")

    @property
    def current(self) -> Operator | None:
        """The operator that runs next; None if no run is under way."""
        subgraph, index, _, _ = self._session.status()
        return None if index < 0 else self.subgraphs[subgraph].operators[index]

    @property
    def pause_message(self) -> str:
        """What a breakpoint, a hook or an error said when it paused the run; else empty."""
        return self._session.status()[2]

    def replace(self, tensor: Tensor, data: object) -> None:
        """Gives a tensor another value in this run, and recomputes what followed from it.

        `data` is broadcast to its shape. For a quantized tensor, floats are real numbers and
        integers are raw.
        """
        place = self._place(tensor, Tensor)
        self._session.edit(*place, encode(tensor, data, like=self._session.value(*place)))
        self._advance()

    def add_breakpoint(self, where: Operator | str | None = None, condition: str = "") -> None:
        """Pauses before an operator, those of an opcode, or all of them.

        With a condition, such as "abs(output).max() > 100", it pauses after them where it holds.
        """
        if isinstance(where, str):
            require_opcode(where)
            self._session.add_breakpoint(0, -1, where, condition)
        else:
            place = (0, -1) if where is None else self._place(where, Operator)
            self._session.add_breakpoint(*place, "", condition)

    def clear_breakpoints(self) -> None:
        """Removes all breakpoints."""
        self._session.clear_breakpoints()

    # Hooks

    def attach(self, *hooks: Hook | Path) -> None:
        """Attaches one script file, or any number of hooks, in place of what was attached.

        A file is run afresh for each run of the model.
        """
        marked = [hook for hook in hooks if isinstance(hook, Hook)]
        if len(marked) == len(hooks):
            self._session.attach_script(Script(marked))
        elif len(hooks) == 1 and isinstance(hooks[0], str | os.PathLike):
            self._session.attach_file(os.fsencode(os.path.abspath(hooks[0])))
        else:
            raise TypeError("attach takes one file, or functions marked with the likes of @after")

    def detach(self) -> None:
        """Detaches all hooks."""
        self._session.attach_file(b"")

    @property
    def published(self) -> dict[str, dict[Operator, float]]:
        """The numbers that hooks have published, by name."""
        numbers: dict[str, dict[Operator, float]] = {}
        subgraphs = self.subgraphs
        for name, subgraph, index, number in self._session.published():
            numbers.setdefault(name, {})[subgraphs[subgraph].operators[index]] = number
        return numbers

    # Edits

    def apply(self, *passes: str, **parameters: str | int | bool) -> int:
        """Applies the passes of these names, and returns the number of rewrites.

        "simplify" and "O1" stand for their sets. `parameters` are the passes' options in
        `optimize`, with True for a switch, or `fixed_shapes`. If anything is rewritten, the run
        ends.
        """
        arguments = {
            name: "" if value is True else str(value)
            for name, value in parameters.items()
            if value is not False
        }
        return self._session.apply(passes, arguments)

    def undo(self) -> None:
        """Takes back the last edit of the graph."""
        self._session.undo()

    def save(self, path: Path, *, origins: bool = True, overwrite: bool = False) -> None:
        """Writes the model, in the format that the extension picks: .circle or .tflite.

        Without `origins`, ONE's origin tables are left out. An original that holds what the saved
        file would not is replaced only with `overwrite`.
        """
        self._session.save(os.fsencode(path), origins, overwrite)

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

    def show(self, data: object, name: str = "") -> None:
        """Shows an array or a tensor in the window's tensor view. Elsewhere it does nothing."""
        if isinstance(data, Tensor):
            self._session.show(name or data.name, data._value())
        else:
            self._session.show(name or "array", value_of(data))

    @property
    def _main(self) -> Subgraph:
        return self.subgraphs[self._session.entry()]

    def _move(self, goal: str, subgraph: int = 0, operator: int = -1) -> Operator | None:
        self._session.resume(goal, subgraph, operator)
        self._advance()
        return self.current

    def _advance(self) -> None:
        try:
            while self._session.advance():
                pass
        except KeyboardInterrupt:
            self._session.pause()
            raise

    def _place(self, part: object, kind: type[Part]) -> tuple[int, int]:
        if not isinstance(part, kind):
            wanted = "Operator or Tensor" if kind is Part else kind.__name__
            raise TypeError(f"expected {wanted}, not {type(part).__name__}")
        if not part._view.model.is_same(self._session.model()):
            raise Error(f"{part!r} belongs to another model, or to another version of this one")
        return part.subgraph, part.index


def load(path: Path, *, signature: str = "") -> Model:
    """Opens a .circle or .tflite file. Runs start in subgraph 0, or in that of `signature`."""
    return Model(_circlescope.Session(os.fsencode(path), signature))


def passes() -> dict[str, str]:
    """The names that `Model.apply` takes, each with what it does."""
    return _circlescope.passes()
