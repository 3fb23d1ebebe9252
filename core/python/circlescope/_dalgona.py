"""The tensors that dalgona's hooks get."""

from collections.abc import Callable, Iterator
from typing import Any

from _circlescope import Value

from ._arrays import array_of


def _item(key: str, value: Value) -> object:
    if key == "data":
        array = array_of(value)
        return array.copy() if array.size else None
    keys = ("scale", "zero_point", "quantized_dimension")
    return dict(zip(keys, value.quantization(), strict=True))


def _when_complete(method: Callable[..., Any]) -> Any:
    def call(*arguments: Any) -> Any:
        for tensor in arguments:
            if isinstance(tensor, TensorDict):
                for key in tensor:
                    tensor[key]
        return method(*arguments)

    return call


class TensorDict(dict[str, Any]):
    """A dict whose `data` and `quantparam` are copied from the run when first read.

    Until then it holds the immutable value in their place, which no method lets out.
    """

    __slots__ = ()

    def __getitem__(self, key: str) -> Any:
        item = dict.__getitem__(self, key)
        if type(item) is Value:
            item = self[key] = _item(key, item)
        return item

    def get(self, key: str, default: Any = None) -> Any:
        return self[key] if key in self else default  # noqa: SIM401

    def __iter__(self) -> Iterator[str]:
        # With its own __iter__, dict(tensor) and **tensor go through __getitem__.
        return dict.__iter__(self)

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        return dict, (dict(self),)

    copy = _when_complete(dict.copy)
    items = _when_complete(dict.items)
    pop = _when_complete(dict.pop)
    popitem = _when_complete(dict.popitem)
    setdefault = _when_complete(dict.setdefault)
    values = _when_complete(dict.values)
    __eq__ = _when_complete(dict.__eq__)
    __ne__ = _when_complete(dict.__ne__)
    __repr__ = _when_complete(dict.__repr__)
