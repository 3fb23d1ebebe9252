"""A model's run, with its breakpoints and hooks."""

import os
import sys
from collections.abc import Mapping
from typing import Literal, overload

from ._arrays import Array
from ._graph import Operator, Tensor
from ._hooks import Hook, require_opcode
from ._opened import Path
from ._running import encode
from ._script import Script
from ._setup import Setup


class Debugging(Setup):
    @overload
    def run(  # type: ignore[misc]
        self, inputs: Mapping[str, object], /, *, keep_state: bool = False
    ) -> dict[str, Array]: ...
    @overload
    def run(self, *inputs: object, keep_state: bool = False) -> list[Array]: ...
    def run(self, *inputs: object, keep_state: bool = False) -> list[Array] | dict[str, Array]:
        """Runs from start to end, past breakpoints and pauses, and returns the raw outputs.

        It takes the same arguments as `start`. For a dict of inputs it returns a dict, by the names
        of the signature or else of the tensors.
        """
        self.start(*inputs, keep_state=keep_state)
        while True:
            current = self.resume()
            _, _, message, is_from_hook = self._session.status()
            if is_from_hook and message:
                print(f"note: {message}", file=sys.stderr)
            if current is None:
                break
        outputs = [output.raw for output in self.outputs]
        if len(inputs) == 1 and isinstance(inputs[0], Mapping):
            return dict(zip(self._session.port_names()[1], outputs, strict=True))
        return outputs

    def start(self, *inputs: object, keep_state: bool = False) -> Operator | None:
        """Begins a new run, paused before its first operator, which it returns.

        `inputs` are as for `set_inputs`. Without any, the last ones are used again; at first they
        are seeded random values. With `keep_state`, variables and caches are as the last run left
        them, which must have finished, and without inputs a data set goes on to its next
        record.
        """
        if inputs and keep_state:
            self._session.restart(True, lambda: self.set_inputs(*inputs))
            return self.current
        if inputs:
            self.set_inputs(*inputs)
        self._session.restart(keep_state, None)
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

    def stop(self) -> None:
        """Ends the run, and frees its values."""
        self._session.stop()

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
        integers are raw. Weights become the model's only with `keep_replaced`.
        """
        place = self._place(tensor, Tensor)
        self._session.replace(*place, encode(tensor, data, like=self._session.value(*place)))
        self._advance()

    def undo_replace(self) -> None:
        """Takes back the last `replace`."""
        self._session.undo_replace()
        self._advance()

    def add_breakpoint(
        self,
        where: Operator | str | None = None,
        condition: str = "",
        *,
        on: Literal["before", "after", "nan", "inf", "fp16", "saturation"] = "before",
        name: str = "",
        share: float = 0.1,
        first_hit: int = 1,
        token: int | None = None,
    ) -> None:
        """Pauses at an operator, those of an opcode, or all of them.

        With a condition, such as "abs(output).max() > 100", it pauses after them where it holds.
        Otherwise `on` says when; "saturation" is a `share` of the result at the ends of its range.
        `name` is a part of their names, with * and ? as wildcards. Hits before `first_hit` pass.
        In a generation, `token` is the position at which alone it pauses.
        """
        if condition and on not in ("before", "after"):
            raise TypeError(f"a breakpoint has a condition or on={on!r}, not both")
        place, opcode = (0, -1), ""
        if isinstance(where, str):
            require_opcode(opcode := where)
        elif where is not None:
            place = self._place(where, Operator)
        fields = {"opcode": opcode, "condition": condition, "on": on, "name": name}
        numbers = {"share": share, "first_hit": first_hit, "token": token}
        self._session.add_breakpoint(*place, {**fields, **numbers})

    def clear_breakpoints(self) -> None:
        """Removes all breakpoints."""
        self._session.clear_breakpoints()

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
