"""The decorators that mark a script's hooks."""

from collections.abc import Callable
from typing import Any, Literal, overload

import _circlescope

from ._running import RunningOperator

Moment = Literal["before", "after", "kernel", "start", "end"]
OperatorFunction = Callable[[RunningOperator], object]


class Hook:
    """A function, and when a run calls it. Calling the hook calls the function."""

    def __init__(
        self, function: Callable[..., object], moment: Moment, opcodes: frozenset[str] = frozenset()
    ) -> None:
        self._function = function
        self._moment = moment
        self._opcodes = opcodes

    def __call__(self, *arguments: object) -> object:
        return self._function(*arguments)

    def __repr__(self) -> str:
        return f"<Hook {self._moment} {getattr(self._function, '__name__', self._function)}>"


def require_opcode(opcode: object) -> None:
    """A composite's name has a dot."""
    is_open_ended = str(opcode).startswith(("CUSTOM:", "UNKNOWN:")) or "." in str(opcode)
    if opcode not in _circlescope.opcodes() and not (isinstance(opcode, str) and is_open_ended):
        raise ValueError(
            f"{opcode!r} is no opcode; they look like 'CONV_2D', 'CUSTOM:Name' or 'odml.rms_norm'"
        )


def _mark(moment: Moment, arguments: tuple[Any, ...]) -> Any:
    if len(arguments) == 1 and callable(arguments[0]):
        return Hook(arguments[0], moment)
    for opcode in arguments:
        require_opcode(opcode)
    return lambda function: Hook(function, moment, frozenset(arguments))


@overload
def before(function: OperatorFunction, /) -> Hook: ...
@overload
def before(*opcodes: str) -> Callable[[OperatorFunction], Hook]: ...
def before(*arguments: Any) -> Any:
    """`@before` calls a function before each operator; `@before("ADD", "MUL")` before those."""
    return _mark("before", arguments)


@overload
def after(function: OperatorFunction, /) -> Hook: ...
@overload
def after(*opcodes: str) -> Callable[[OperatorFunction], Hook]: ...
def after(*arguments: Any) -> Any:
    """`@after` calls a function after each operator; `@after("ADD", "MUL")` after those."""
    return _mark("after", arguments)


def kernel(opcode: str) -> Callable[[OperatorFunction], Hook]:
    """`@kernel("CUSTOM:Name")` makes a function the kernel of those operators.

    It returns an array, or a tuple with one for each output. For a quantized output, floats are
    real numbers and integers are raw.
    """
    if not isinstance(opcode, str):
        raise TypeError("a kernel needs its opcode, as in @kernel('CUSTOM:Name')")
    decorator: Callable[[OperatorFunction], Hook] = _mark("kernel", (opcode,))
    return decorator


def on_run_start(function: Callable[[], object]) -> Hook:
    """Calls a function, with no arguments, before each run's first operator."""
    return Hook(function, "start")


def on_run_end(function: Callable[[], object]) -> Hook:
    """Calls a function, with no arguments, after each run's last operator."""
    return Hook(function, "end")
